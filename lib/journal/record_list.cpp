#include "journal/record_list.hpp"

#include <algorithm>

namespace slabio::detail {

void RecordList::add(const Record& record, const ChunkRun* place) {
    if (place != nullptr && (places_.empty() || places_.back().second != *place)) {
        places_.emplace_back(size_, *place);
    }
    encode(bytes_, *table_, record);
    patterns_.set(size_++, record.pattern);
}

void RecordList::for_each(const Visit& visit) const {
    Record record;
    std::size_t number = 0;
    for (Decoder decoder(bytes_.bytes()); !decoder.done();) {
        record.variable = decoder.number();
        decode(decoder, *table_, record);
        record.pattern = patterns_[number++];
        visit(record);
    }
}

std::vector<Record> RecordList::unpacked() const {
    std::vector<Record> records;
    records.reserve(size_);
    for_each([&](const Record& record) { records.push_back(record); });
    return records;
}

void RecordList::pour(EntryWriter& entries, const std::function<void(ByteSpan)>& take) const {
    std::size_t number = 0;
    auto next_place = places_.begin();
    for_each([&](const Record& record) {
        next_place += next_place != places_.end() && next_place->first == number++ ? 1 : 0;
        places_.empty() ? entries.add(record) : entries.add(record, std::prev(next_place)->second);
        std::ranges::for_each(entries.take_full_parts(), take);
    });
    std::ranges::for_each(entries.take_parts(), take);
}

}  // namespace slabio::detail
