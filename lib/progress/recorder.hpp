#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "geometry/box_index.hpp"
#include "progress/journal.hpp"

namespace slabio::detail {

/// One rank's records of the present run, and what it knows the file to hold.
class Recorder {
public:
    Recorder(VariableTable table, JournalWriter journal, std::uint64_t epoch, int rank);

    /// Cells that an earlier run wrote.
    void learn(std::size_t variable, std::span<const Box> boxes);
    /// The cells of `box` that, for all this rank knows, nobody has put.
    [[nodiscard]] std::vector<Box> missing(std::size_t variable, const Box& box) const;

    /// To be called before a box's data is handed over. If the box overwrites known cells, they are revoked.
    void prepare(std::size_t variable, const Box& box);
    /// Makes those revocations durable. To be called before any data goes to the file or to another rank.
    void save_revocations();
    /// To be called once a box's data is handed over.
    void add(Record record);

    /// At a collective call: what follows is later than anything before, on any rank.
    /// Gives this rank's news, the boxes that it put in the epoch that ends.
    Bytes next_epoch();
    /// Several ranks' news, end to end, as news with few boxes.
    [[nodiscard]] Bytes merge_news(ByteSpan news) const;
    void learn(ByteSpan news);

    /// The data put so far may now be on other ranks, which have not synced it.
    void note_exchange() { exchanged_ = records_.size(); }

    [[nodiscard]] bool has_unsaved() const { return saved_ < records_.size(); }
    /// Journals every record, once all ranks have synced.
    void save_all();
    /// Journals the records of data that never left this rank, once it has synced.
    void save_own();

    /// This run's records, revocations aside: each is followed by a record of the same box.
    [[nodiscard]] const std::vector<Record>& records() const { return records_; }

private:
    Record& stamped(Record& record);

    VariableTable table_;
    JournalWriter journal_;
    std::uint64_t epoch_;
    int rank_;
    std::uint64_t sequence_ = 0;
    std::vector<BoxIndex> known_;  ///< by variable
    std::vector<Record> revocations_;
    std::vector<Record> records_;
    // Places in `records_`.
    std::size_t epoch_begin_ = 0;
    std::size_t saved_ = 0;
    std::size_t exchanged_ = 0;
};

}  // namespace slabio::detail
