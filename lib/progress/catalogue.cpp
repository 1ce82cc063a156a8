#include "progress/catalogue.hpp"

namespace slabio::detail {

Catalogue::Catalogue(const VariableTable& table, std::vector<Bytes> parts)
    : entries_(table), shelves_(table.size()) {
    const EntryReader::Visit shelve = [&](const Record& record) {
        Shelf& shelf = shelves_[record.variable];
        const bool in_one_step = table[record.variable].has_steps && record.box.count[0] == 1;
        Bytes& bytes = in_one_step ? shelf.by_step[record.box.start[0]] : shelf.general;
        bytes.insert(bytes.end(), entries_.entry().begin(), entries_.entry().end());
    };
    for (Bytes& part : parts) {
        entries_.read(Bytes(std::move(part)), shelve);
    }
}

void Catalogue::for_each(std::size_t variable, std::optional<std::size_t> step,
                         const EntryReader::Visit& visit) {
    const Shelf& shelf = shelves_[variable];
    entries_.read(shelf.general, visit);
    const auto [begin, end] =
        step ? shelf.by_step.equal_range(*step) : std::pair(shelf.by_step.begin(), shelf.by_step.end());
    for (auto each = begin; each != end; ++each) {
        entries_.read(each->second, visit);
    }
}

}  // namespace slabio::detail
