#include "reader/checker.hpp"

#include <algorithm>

#include "geometry/cells.hpp"
#include "geometry/region_sets.hpp"

namespace slabio::detail {

// Small boxes that lie side by side are read at once.
void Checker::check(const VariableDefinition& variable, std::span<const Record> records) {
    const std::size_t most_cells = source_.window_bytes(variable) / size_of(variable.type);
    std::vector<const Record*> boxes;
    std::vector<const Record*> others;
    for (const Record& record : records) {
        (record.pattern || record.box.cells() > most_cells / 16 ? others : boxes).push_back(&record);
    }
    std::ranges::sort(boxes, [](const Record* a, const Record* b) {
        return std::ranges::lexicographical_compare(a->box.start, b->box.start);
    });
    for (auto first = boxes.begin(), end = first; first != boxes.end(); first = end) {
        Box bounds = (*first)->box;
        for (std::size_t cells = 0; end != boxes.end(); ++end) {
            const Box wider = bounding_box(bounds, (*end)->box);
            if (wider.cells() > std::min(most_cells, 4 * (cells += (*end)->box.cells()))) {
                break;
            }
            bounds = wider;
        }
        if (!try_to_pass(variable, bounds, {first, end})) {
            others.insert(others.end(), first, end);
        }
    }
    std::vector<Region> regions(others.size());
    std::ranges::transform(others, regions.begin(), &Record::region);
    for (const ReadingGroup& group : reading_groups(regions)) {
        std::vector<Record> members;
        members.reserve(group.members.size());
        for (const std::size_t number : group.members) {
            members.push_back(*others[number]);
        }
        check_together(variable, group.bounds, members);
    }
}

/// False, and nothing is counted, unless all can be read and are right.
bool Checker::try_to_pass(const VariableDefinition& variable, const Box& bounds,
                          std::span<const Record* const> records) {
    const std::size_t cell_bytes = size_of(variable.type);
    std::byte* values = window_.get(source_.window_bytes(variable));
    try {
        source_.read_unchecked(variable, bounds, values);
    } catch (const Error&) {
        return false;
    }
    std::size_t checked = 0;
    std::size_t unchecked = 0;
    for (const Record* record : records) {
        const std::size_t cells = record->box.cells();
        if (record->checksum &&
            record->checksum !=
                checksum({packed({values, bounds, cell_bytes}, record->box, packing_), cells * cell_bytes})) {
            return false;
        }
        (record->checksum ? checked : unchecked) += cells;
    }
    found_.checked_cells += checked;
    found_.unchecked_cells += unchecked;
    advance_((checked + unchecked) * cell_bytes);
    return true;
}

void Checker::check_together(const VariableDefinition& variable, const Box& bounds,
                             std::span<const Record> records) {
    checksums_.resize(std::max(checksums_.size(), records.size()));
    for (std::size_t i = 0; i < records.size(); ++i) {
        checksums_[i].reset();
    }
    const std::size_t window_bytes = source_.window_bytes(variable);
    const std::size_t cell_bytes = size_of(variable.type);
    std::vector<std::string> causes(records.size());
    for_each_slab(bounds, window_bytes / cell_bytes, [&](const Box& window) {
        std::byte* values = window_.get(window_bytes);
        std::string cause;
        try {
            source_.read_unchecked(variable, window, values);
        } catch (const Error& error) {
            cause = error.what();
        }
        std::size_t bytes = 0;
        for (std::size_t i = 0; i < records.size(); ++i) {
            for_each_run_in(records[i].region(), window, [&](const Run& run) {
                bytes += run.length * cell_bytes;
                if (cause.empty()) {
                    checksums_[i].add({values + run.start * cell_bytes, run.length * cell_bytes});
                } else if (causes[i].empty()) {
                    causes[i] = cause;
                }
            });
        }
        advance_(bytes);
    });
    for (std::size_t i = 0; i < records.size(); ++i) {
        const Record& record = records[i];
        const std::size_t cells = record.region().cells();
        const bool differs =
            !causes[i].empty() || (record.checksum && *record.checksum != checksums_[i].value());
        if (differs && !source_.was_overwritten(record)) {
            failing_.push_back(record);
            found_.flaws.push_back({causes[i].empty() ? Flaw::Kind::corrupt : Flaw::Kind::unreadable,
                                    variable.name, record.box, cells, causes[i]});
        } else {
            (record.checksum && !differs ? found_.checked_cells : found_.unchecked_cells) += cells;
        }
    }
}

}  // namespace slabio::detail
