#pragma once

// What `slabio copy` cannot carry over: what it refuses, and what it tells of.

#include <slabio/reader.hpp>

#include "cli/commands.hpp"
#include "cli/copy_plan.hpp"
#include "formats/backend.hpp"

namespace slabio::cli {

void check_can_copy(const detail::Original& original, const CopyPlan& plan, const CopyOptions& options);

/// `format` is the copy's.
void tell_what_changed(const Reader& reader, const detail::Original& original, const CopyPlan& plan,
                       Format format, const CopyOptions& options, bool complete);

/// Whether it is an unfinished file of slabio's that no longer has a record of its written cells.
inline bool has_lost_records(const FileInfo& info) {
    return !info.problem.empty() && (info.state == FileState::open || info.state == FileState::partial);
}

}  // namespace slabio::cli
