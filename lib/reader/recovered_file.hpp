#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "formats/backend.hpp"
#include "journal/index_builder.hpp"
#include "journal/stored.hpp"
#include "reader/file_watch.hpp"
#include "reader/journaled_values.hpp"

namespace slabio::detail {

/// A file opened for reading, and what slabio has recorded of it.
struct RecoveredFile {
    Format format;
    std::unique_ptr<Backend> file;
    Contents contents{};
    Stored stored{};
    std::unique_ptr<IndexBuilder>
        index{};  ///< settled; null if there are no records, or only their summary was read
    /// If only the summary was read: the file's index, and how much of it the records take.
    Extract unread_index{};
    std::size_t unread_bytes = 0;
    /// Records that the journal lacks: revocations of what lies beyond the file's end, and replacements of
    /// those whose statistics are outdated.
    std::vector<Record> corrections{};
    /// Of each growing dimension whose length in the file is not the one that counts, and that `contents`
    /// has: the file's.
    std::map<std::string, std::size_t> stored_rows{};
    std::size_t shown_steps = 0;  ///< the same for the steps
    /// Where plain chunks have room, whether or not the file's index names them.
    std::vector<ChunkRun> rooms{};
    /// Of a closed file that no longer has the time of change that its close gave it: that time. Its values
    /// may have changed, or it is a copy.
    std::optional<std::chrono::seconds> lost_time_of_close{};
    /// Of a file that is open.
    std::optional<JournalContents::Run> last_run{};
    std::optional<JournaledValues> journaled{};  ///< nothing before format version 5
    std::size_t end_of_places = 0;               ///< that its journal knows
    bool has_lost_places = false;  ///< since another program has cut the file, or it is an earlier copy
    Patch overlay{};               ///< its patches, which `file` has too
    /// Its baseline is what was found. It still asks for a pause.
    std::unique_ptr<FileWatch> watch{};
};

using RecordFilter = std::function<bool(const Record&)>;

/// What the file holds, with the table's help where its format is ambiguous.
Contents describe(Backend& file, const RecordedTable& table, FileState state, bool may_lack_chunks = false);

/// Gives dimensions the lengths that only the records know: an open file's metadata may have more or fewer
/// steps and rows, and NetCDF counts the steps in the variables that have them, of which there may be none.
/// Returns the file's own lengths, where rows differ.
std::map<std::string, std::size_t> take_recorded_lengths(Schema& in_file, const Stored& stored, bool is_open);

/// The file's variable that records are about; null if another program has removed or changed it.
const VariableDefinition* find_recorded(const Schema& in_file, const RecordedVariable& variable);

}  // namespace slabio::detail
