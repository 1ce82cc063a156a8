#include "progress/record_list.hpp"

#include <algorithm>

#include "progress/overlaps.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t records_a_page = 64;

}  // namespace

void RecordList::add(const Record& record) {
    if (size_ % records_a_page == 0) {
        pages_.push_back({record.sequence});
    }
    encode(last_page_, *table_, record);
    pages_.back().last_sequence = record.sequence;
    patterns_.set(size_++, record.pattern);
    if (size_ % records_a_page == 0) {
        (pages_.back().bytes = last_page_.take()).shrink_to_fit();
    }
}

void RecordList::read(std::size_t page, const Visit& visit) const {
    Record record;
    std::size_t number = page * records_a_page;
    for (Decoder decoder(pages_[page].bytes.empty() ? last_page_.bytes() : pages_[page].bytes);
         !decoder.done();) {
        record.variable = decoder.number();
        decode(decoder, *table_, record);
        record.pattern = patterns_[number++];
        visit(record);
    }
}

void RecordList::for_each(const Visit& visit) const {
    for (std::size_t page = 0; page < pages_.size(); ++page) {
        read(page, visit);
    }
}

std::vector<Record> RecordList::unpacked() const {
    std::vector<Record> records;
    records.reserve(size_);
    for_each([&](const Record& record) { records.push_back(record); });
    return records;
}

void RecordList::pour(EntryWriter& entries, const std::function<void(ByteSpan)>& take) const {
    for_each([&](const Record& record) {
        entries.add(record);
        std::ranges::for_each(entries.take_full_parts(), take);
    });
    std::ranges::for_each(entries.take_parts(), take);
}

std::size_t RecordList::first_page_reaching(std::uint64_t sequence) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(pages_, sequence, {}, &Page::last_sequence) -
                                    pages_.begin());
}

void RecordList::for_each_between(std::uint64_t begin, std::uint64_t end, const Visit& visit) const {
    for (std::size_t page = first_page_reaching(begin);
         page < pages_.size() && pages_[page].first_sequence < end; ++page) {
        read(page, [&](const Record& record) {
            if (record.sequence >= begin && record.sequence < end) {
                visit(record);
            }
        });
    }
}

bool RecordList::has_any_between(std::uint64_t begin, std::uint64_t end) const {
    const std::size_t page = first_page_reaching(begin);
    bool found = page < pages_.size() && pages_[page].last_sequence < end;
    if (!found) {
        for_each_between(begin, end, [&](const Record& /*record*/) { found = true; });
    }
    return found;
}

void RecordList::drop_superseded() {
    LaterRecords later;
    std::vector<bool> stays(size_);
    for (std::size_t page = pages_.size(); page-- > 0;) {
        std::vector<Record> records;
        read(page, [&](const Record& record) { records.push_back(record); });
        for (std::size_t i = records.size(); i-- > 0;) {
            if (!later.supersede(records[i])) {
                stays[page * records_a_page + i] = true;
                later.add(records[i]);
            }
        }
    }
    std::size_t number = 0;
    std::exchange(*this, RecordList(*table_)).for_each([&](const Record& record) {
        if (stays[number++]) {
            add(record);
        }
    });
}

}  // namespace slabio::detail
