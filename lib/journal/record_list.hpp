#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "geometry/packed.hpp"
#include "journal/entries.hpp"

namespace slabio::detail {

/// Records in memory. They stay encoded, which takes a fifth of the room.
class RecordList {
public:
    using Visit = EntryReader::Visit;

    /// One that stays empty.
    RecordList() = default;
    /// `table` outlives it.
    explicit RecordList(const RecordedTable& table) : table_(&table) {}

    /// Either all have a `place`, or none.
    void add(const Record& record, const ChunkRun* place = nullptr);

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }
    void for_each(const Visit& visit) const;
    [[nodiscard]] std::vector<Record> unpacked() const;
    /// Adds them to a stream of entries, and hands on all its parts as they fill.
    void pour(EntryWriter& entries, const std::function<void(ByteSpan)>& take) const;

private:
    const RecordedTable* table_ = nullptr;
    Encoder bytes_;
    std::vector<std::pair<std::size_t, ChunkRun>> places_;  ///< each from the record of that number on
    PackedPatterns patterns_;
    std::size_t size_ = 0;
};

}  // namespace slabio::detail
