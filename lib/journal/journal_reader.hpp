#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "journal/journal_layout.hpp"
#include "journal/value_log.hpp"

namespace slabio::detail {

/// What counts of a journal.
struct JournalContents {
    struct Run {
        RunState state;
        std::uint64_t complete = 0;  ///< the last checkpoint that all ranks have finished
        Stamp revocations{};
        Stamp compactions{};
        std::vector<JournaledPatch> patches{};  ///< that count, and that the file may lack; in order

        /// Of format version 4: whether the last patch only adds steps that no checkpoint has covered. Then
        /// it has not touched the file.
        [[nodiscard]] bool ends_in_hidden_patch(std::size_t recorded_steps) const;
    };

    Ledger ledger;
    bool dropped_bytes = false;  ///< there were some that are neither a frame nor zeros
    std::optional<Run> last_run{};
    std::vector<Bundle> bundles{};  ///< some may be torn, or gone
    std::size_t declared_end = 0;   ///< the greatest `RunState::end`
};

/// Nothing unless a run has made definitions.
std::optional<Identity> identity_of(const PosixFile& journal);

/// The first offset from this one on that may hold anything but zeros; the size if there is none.
using SkipHoles = std::function<std::size_t(std::size_t offset)>;

/// Takes every good frame, whatever lies between. Nothing unless the bytes start with a table.
std::optional<JournalContents> scan_journal(const Extract& bytes, std::uint64_t id,
                                            const SkipHoles& skip_holes);

/// The same, of a file that ranks may be writing.
std::optional<JournalContents> read_journal(const PosixFile& journal, std::uint64_t id,
                                            const MakeScratch& make_scratch);

}  // namespace slabio::detail
