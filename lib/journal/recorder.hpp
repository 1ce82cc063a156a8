#pragma once

#include <map>
#include <optional>
#include <vector>

#include "geometry/cell_set.hpp"
#include "geometry/region_sets.hpp"
#include "journal/entries.hpp"

// What a file holds is kept as *records*: each names some cells, with their statistics and checksum. This
// folder stamps them, decides when they are saved, stores them in the journal and the index, and adds them
// up.

namespace slabio::detail {

/// Stamps one rank's puts with their order, and keeps track of which cells have been put. It does no I/O.
class Recorder {
public:
    /// `table` outlives it.
    Recorder(const RecordedTable& table, std::uint64_t epoch, int rank);

    /// After variables were added to the table.
    void follow_table() { known_.resize(table_.size()); }
    /// Cells that earlier runs put, by variable.
    void learn(const std::vector<std::vector<Region>>& regions);

    /// The cells that any rank put before the last fence; the same on all ranks.
    [[nodiscard]] const CellSet& known(std::size_t variable) const { return known_[variable]; }
    /// Those that this rank has put since.
    [[nodiscard]] const CellSet& own(std::size_t variable) const;
    /// The part of both that concerns a box.
    [[nodiscard]] CellSet written_around(std::size_t variable, const Box& box) const;

    /// From now on, notes which of a variable's first `rows` are put to.
    void watch_rows(std::size_t variable, std::size_t rows) { watched_[variable].rows = rows; }
    /// Those that were since the last call, as boxes of one dimension.
    [[nodiscard]] std::vector<Box> take_touched(std::size_t variable);

    /// What the records of the next put have in common.
    [[nodiscard]] Record stamp(std::size_t variable) {
        return {.variable = variable, .epoch = epoch_, .rank = rank_, .sequence = sequence_++};
    }
    /// To be called once a put's values are handed over.
    void add(std::size_t variable, const Region& region) { own_[variable].insert_unless_held(region); }
    /// Forgets the steps from `first` on.
    void drop_steps(std::size_t first);

    /// At a fence: what follows is later than anything before, on any rank.
    void next_epoch() { ++epoch_; }
    [[nodiscard]] std::uint64_t epoch() const { return epoch_; }

    // At a fence, ranks tell one another what they have put: a *coverage delta* goes up a tree to rank 0, and
    // from there to all.

    [[nodiscard]] bool has_delta() const { return !own_.empty(); }
    [[nodiscard]] Bytes take_delta();
    /// On a rank that has children: its own delta and theirs, end to end, as one with few regions.
    [[nodiscard]] Bytes merge_deltas(ByteSpan deltas);
    void learn(ByteSpan merged_delta);
    /// The deltas' streams remember each map. Once that is true on any rank, all start them anew.
    [[nodiscard]] bool remembers_much() const {
        return streams_->own.runs_sent() + streams_->merged.runs_sent() > most_runs_a_stream;
    }
    void forget_maps() { streams_.emplace(table_); }

private:
    struct Streams {
        explicit Streams(const RecordedTable& table)
            : own(table), from_below(table), merged(table), from_root(table) {}
        EntryWriter own;
        EntryReader from_below;
        EntryWriter merged;
        EntryReader from_root;
        Unions unions;
    };
    struct Watched {
        std::size_t rows = 0;
        std::vector<Box> touched;
    };

    void note_touched(const Record& record);

    const RecordedTable& table_;
    std::uint64_t epoch_;
    int rank_;
    std::uint64_t sequence_ = 0;
    // These three are by variable.
    std::vector<CellSet> known_;
    std::map<std::size_t, CellSet> own_;
    std::map<std::size_t, Watched> watched_;
    std::optional<Streams> streams_{std::in_place, table_};
};

}  // namespace slabio::detail
