#pragma once

#include "reader/recovered_file.hpp"

namespace slabio::detail {

class OpenRecords;

/// On the calling rank alone. A file that is not the one which its label was written for is another
/// program's. While a writer changes the file, this looks again until it has seen one state of it.
/// Unless the sampling is skipped, one that has lost its time of close has no statistics.
/// With a way to make a scratch file, it holds few of the records in memory.
RecoveredFile recover(const std::filesystem::path& path, Sampling sampling = Sampling::checked,
                      const MakeScratch& make_scratch = {});

/// The same, but it reads no records where the index has a summary of them.
RecoveredFile recover_briefly(const std::filesystem::path& path);

/// Of a closed file whose sampling was skipped: whether it would have passed.
bool has_its_samples(const RecoveredFile& found);

/// Replaces those records by ones without statistics. The summaries stay as they are.
void drop_statistics(RecoveredFile& found, const RecordFilter& which);

/// Makes `ledger` the records of a file whose contents are known.
void index_records(Ledger ledger, RecoveredFile& found, const MakeScratch& make_scratch,
                   OpenRecords* open = nullptr);

}  // namespace slabio::detail
