#pragma once

// How far the records of format versions 1 to 3 still hold.

#include "reader/recovery.hpp"

namespace slabio::detail {

inline constexpr unsigned last_old_version = 3;

/// Whether a closed file's shapes and steps, and the checksums of a few blocks, are as its index has them.
/// That index stays in place when another program changes the file.
bool old_index_fits(const RecoveredFile& found, Sampling sampling);

/// Whether a record's statistics may take in values that are masked.
RecordFilter outdated_records(const RecoveredFile& found);

}  // namespace slabio::detail
