#pragma once

// `Mode::append` on another program's file: it gets records that count all its cells as written, and is then
// resumed like one that slabio has closed.

#include "reader/recovery.hpp"
#include "writer/opening.hpp"

namespace slabio::detail {

/// Gives `found` those records, and changes no file. The program's `schema` says what the format leaves open.
void describe_to_adopt(RecoveredFile& found, const Schema& schema, const std::string& fingerprint,
                       RootState& root);

/// Makes the file fit to be written in place, or says why it cannot be.
void prepare_layout(const RecoveredFile& found, const Settings& settings, RootState& root);

}  // namespace slabio::detail
