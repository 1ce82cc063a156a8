#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "geometry/coverage.hpp"
#include "geometry/region_sets.hpp"
#include "progress/journal.hpp"
#include "support/profile.hpp"

namespace slabio::detail {

/// One rank's records of the present run, and what it knows the file to hold.
class Recorder {
public:
    /// `compressed` is by variable: their data is never in the file before the ranks have met.
    Recorder(RecordedTable table, std::vector<bool> compressed, JournalWriter journal, std::uint64_t epoch,
             int rank, Profile& profile);
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;
    ~Recorder() = default;

    /// Cells that were put, by variable.
    void learn(const std::vector<std::vector<Region>>& regions);
    /// The cells that, for all this rank knows, were put.
    [[nodiscard]] const Coverage& known(std::size_t variable) const { return known_[variable]; }

    /// To be called before a region's data is handed over. If it may overwrite known cells, they are revoked.
    void prepare(std::size_t variable, const Region& region);
    /// Makes those revocations durable. To be called before any data goes to the file or to another rank.
    void save_revocations();
    /// To be called once a record's data is handed over.
    void add(Record record);

    /// Forgets the steps from `first` on. Rank 0 also revokes them durably, up to `end`, for all ranks.
    void revoke_steps(std::size_t first, std::size_t end);
    /// On rank 0: has the next `save_all` journal the number of steps.
    void note_steps(std::size_t steps) { steps_ = {steps, epoch_}; }

    /// At a collective call: what follows is later than anything before, on any rank.
    void next_epoch() { ++epoch_; }
    [[nodiscard]] std::uint64_t epoch() const { return epoch_; }

    // Between epochs, ranks tell one another what they have put, up a tree to rank 0 and from there to all.

    [[nodiscard]] bool has_news() const { return told_ < records_.size(); }
    [[nodiscard]] Bytes take_news();
    /// On a rank that has children: its own news and theirs, end to end, as news with few regions.
    [[nodiscard]] Bytes merge_news(ByteSpan news);
    void learn(ByteSpan merged_news) { learn(from_root_.read_regions(merged_news)); }

    /// The data put so far may now be on other ranks, which have not synced it.
    void note_exchange() { own_ = records_.size(); }

    [[nodiscard]] bool has_unsaved() const { return saved_ < records_.size() || steps_; }
    /// Journals every record, once all ranks have synced.
    void save_all();
    /// Journals the records of data that this rank wrote itself, once it has synced.
    void save_own();

    /// This run's records, without the revocations that a record of the same cells follows.
    [[nodiscard]] const std::vector<Record>& records() const { return records_; }

private:
    Record& stamped(Record& record);
    void save_entries();

    RecordedTable table_;
    std::vector<bool> compressed_;
    JournalWriter journal_;
    EntryWriter entries_{table_};
    std::uint64_t epoch_;
    int rank_;
    Profile& profile_;
    std::uint64_t sequence_ = 0;
    std::vector<Coverage> known_;  ///< by variable
    std::vector<Record> revocations_;
    std::optional<StepCount> steps_;
    std::vector<Record> records_;
    // Places in `records_`.
    std::size_t told_ = 0;
    std::size_t saved_ = 0;
    std::size_t own_ = 0;  ///< from here on they were neither exchanged nor offered to the journal

    EntryWriter own_news_{table_};
    EntryReader from_below_{table_};
    EntryWriter merged_news_{table_};
    EntryReader from_root_{table_};
    Unions unions_;
};

}  // namespace slabio::detail
