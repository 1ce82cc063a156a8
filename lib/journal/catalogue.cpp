#include "journal/catalogue.hpp"

namespace slabio::detail {

Catalogue::Catalogue(const RecordedTable& table, std::vector<Bytes> parts)
    : parts_(std::move(parts)), entries_(table), shelves_(table.size()) {
    for (const Bytes& part : parts_) {
        entries_.read(part, [&](const Record& record) {
            Shelf& shelf = shelves_[record.variable];
            const bool in_one_step = table[record.variable].has_steps && record.box.count[0] == 1;
            Stretches& stretches = in_one_step ? shelf.by_step[record.box.start[0]] : shelf.general;
            const ByteSpan entry = entries_.entry();
            if (entry.data() != part.data() && !stretches.empty() &&
                stretches.back().data() + stretches.back().size() == entry.data()) {
                stretches.back() = {stretches.back().data(), stretches.back().size() + entry.size()};
            } else {
                stretches.push_back(entry);
            }
        });
    }
}

void Catalogue::for_each(std::size_t variable, std::optional<std::size_t> step,
                         const EntryReader::Visit& visit) {
    const Shelf& shelf = shelves_[variable];
    const auto read = [&](const Stretches& stretches) {
        for (const ByteSpan stretch : stretches) {
            entries_.read(stretch, visit);
        }
    };
    read(shelf.general);
    const auto [begin, end] =
        step ? shelf.by_step.equal_range(*step) : std::pair(shelf.by_step.begin(), shelf.by_step.end());
    for (auto each = begin; each != end; ++each) {
        read(each->second);
    }
}

}  // namespace slabio::detail
