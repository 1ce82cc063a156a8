#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "geometry/packed.hpp"
#include "progress/entries.hpp"

namespace slabio::detail {

/// Records in memory. They stay encoded, which takes a fifth of the room.
class RecordList {
public:
    using Visit = EntryReader::Visit;

    /// One that stays empty.
    RecordList() = default;
    /// `table` outlives it.
    explicit RecordList(const RecordedTable& table) : table_(&table) {}

    void add(const Record& record);

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }
    void for_each(const Visit& visit) const;
    [[nodiscard]] std::vector<Record> unpacked() const;
    /// Adds them to a stream of entries, and hands on all its parts as they fill.
    void pour(EntryWriter& entries, const std::function<void(ByteSpan)>& take) const;

    // These three are for one rank's records, in the order in which it made them.

    /// Those whose sequence numbers are from `begin` on, and under `end`.
    void for_each_between(std::uint64_t begin, std::uint64_t end, const Visit& visit) const;
    [[nodiscard]] bool has_any_between(std::uint64_t begin, std::uint64_t end) const;
    /// Drops each whose cells are all named by later ones.
    void drop_superseded();

private:
    /// A few records in a row.
    struct Page {
        std::uint64_t first_sequence;
        std::uint64_t last_sequence = 0;
        Bytes bytes{};
    };

    void read(std::size_t page, const Visit& visit) const;
    [[nodiscard]] std::size_t first_page_reaching(std::uint64_t sequence) const;

    const RecordedTable* table_ = nullptr;
    std::vector<Page> pages_;
    Encoder last_page_;  ///< its bytes, until it is full
    PackedPatterns patterns_;
    std::size_t size_ = 0;
};

}  // namespace slabio::detail
