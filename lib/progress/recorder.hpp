#pragma once

// What a file holds is kept as *records*: each names some cells, with their statistics and checksum. This
// folder makes them, decides when they are saved, stores them in the journal and the index, and adds them up.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "geometry/coverage.hpp"
#include "geometry/region_sets.hpp"
#include "progress/record_list.hpp"

namespace slabio::detail {

/// One rank's records of the present run, and what it knows the file to hold. It does no I/O.
class Recorder {
public:
    /// A point among the records: the sequence number of the first one after it.
    using Position = std::uint64_t;

    /// `table` outlives it.
    Recorder(const RecordedTable& table, std::uint64_t epoch, int rank);

    /// After variables were added to the table.
    void follow_table() { known_.resize(table_.size()); }
    /// Cells that earlier runs put, by variable.
    void learn(const std::vector<std::vector<Region>>& regions);
    /// The cells that, for all this rank knows, were put.
    [[nodiscard]] const Coverage& known(std::size_t variable) const { return known_[variable]; }
    /// From now on, notes which of a variable's first `rows` are put to.
    void watch_rows(std::size_t variable, std::size_t rows) { watched_[variable].rows = rows; }
    /// Those that were since the last call, as boxes of one dimension.
    [[nodiscard]] std::vector<Box> take_touched(std::size_t variable);

    /// What must be durable before a region's values are written, if they may overwrite known cells.
    [[nodiscard]] std::optional<Record> revocation_for(std::size_t variable, const Region& region);
    /// To be called once a record's values are handed over.
    void add(Record record);
    /// Forgets the steps from `first` on. Rank 0 also records that they are revoked, up to `end`, for all
    /// ranks.
    void revoke_steps(std::size_t first, std::size_t end);
    /// On rank 0: has the next collective checkpoint save the number of steps.
    void note_steps(std::size_t steps) { steps_ = {steps, epoch_}; }

    /// At a collective call: what follows is later than anything before, on any rank.
    void next_epoch() { ++epoch_; }
    [[nodiscard]] std::uint64_t epoch() const { return epoch_; }

    // Between epochs, ranks tell one another what they have put: a *coverage delta* goes up a tree to rank 0,
    // and from there to all.

    [[nodiscard]] bool has_delta() const { return told_ < sequence_; }
    [[nodiscard]] Bytes take_delta();
    /// On a rank that has children: its own delta and theirs, end to end, as one with few regions.
    [[nodiscard]] Bytes merge_deltas(ByteSpan deltas);
    void learn(ByteSpan merged_delta);

    // Saving.

    [[nodiscard]] Position position() const { return sequence_; }
    /// The values of the records up to there may now be on other ranks, which have not synced them.
    void note_exchange(Position until) { own_ = std::max(own_, until); }
    [[nodiscard]] bool has_unsaved(Position until) const {
        return records_.has_any_between(saved_, until) || steps_;
    }
    /// For a collective checkpoint.
    [[nodiscard]] RecordList take_unsaved(Position until);
    [[nodiscard]] std::optional<StepCount> take_steps() { return std::exchange(steps_, std::nullopt); }
    /// For an independent one: the records whose values this rank wrote itself, of those that it `can_save`.
    [[nodiscard]] RecordList take_own(const std::function<bool(const Record&)>& can_save);

    /// This run's records, without the revocations that a record of the same cells follows. Those that later
    /// ones have superseded may be gone.
    [[nodiscard]] const RecordList& records() const { return records_; }

private:
    Record& stamped(Record& record);
    void note_touched(const Record& record);

    const RecordedTable& table_;
    std::uint64_t epoch_;
    int rank_;
    Position sequence_ = 0;
    std::vector<Coverage> known_;  ///< by variable
    struct Watched {
        std::size_t rows = 0;
        std::vector<Box> touched;
    };
    std::map<std::size_t, Watched> watched_;
    std::optional<StepCount> steps_;
    RecordList records_{table_};
    std::size_t overwrites_ = 0;  ///< since superseded records were last dropped
    Position told_ = 0;
    Position saved_ = 0;
    Position own_ = 0;  ///< from here on they were neither exchanged nor offered to the journal

    EntryWriter own_delta_{table_};
    EntryReader from_below_{table_};
    EntryWriter merged_delta_{table_};
    EntryReader from_root_{table_};
    Unions unions_;
};

}  // namespace slabio::detail
