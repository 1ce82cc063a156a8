#pragma once

// All that depends on the format version in a file's label. Beyond that, the decoders accept a few entries
// and marks that only earlier versions wrote; docs/format.md lists them.

#include "reader/recovered_file.hpp"

namespace slabio::detail {

/// Up to version 2, a killed run may have left chunks beyond the end that the metadata tells, and its journal
/// does not say where.
inline bool hides_chunks_beyond_end(const Label& label) {
    return label.version <= 2;
}

/// Up to version 3, an index is not tied to its file's metadata, and statistics leave out fewer values. An
/// open classic file has no writer's mark.
inline bool has_old_index(const Label& label) {
    return label.version <= 3;
}

/// From version 5 on, a journal may hold values, and knows of steps, rows and chunks that the metadata lacks.
inline bool journals_ahead_of_metadata(const Label& label) {
    return label.version >= 5;
}

/// Whether a closed file's shapes and steps, and the checksums of a few blocks, are as its index has them.
/// That index stays in place when another program changes the file.
bool old_index_fits(const RecoveredFile& found, Sampling sampling);

/// Whether a record's statistics may take in values that are masked.
RecordFilter outdated_records(const RecoveredFile& found);

}  // namespace slabio::detail
