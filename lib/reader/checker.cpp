#include "reader/checker.hpp"

#include <algorithm>

#include "geometry/region_sets.hpp"

namespace slabio::detail {

void Checker::check(const VariableDefinition& variable, std::span<const Record> records) {
    std::vector<Region> regions;
    regions.reserve(records.size());
    for (const Record& record : records) {
        regions.push_back(record.region());
    }
    for (const ReadingGroup& group : reading_groups(regions)) {
        std::vector<Record> members;
        members.reserve(group.members.size());
        for (const std::size_t number : group.members) {
            members.push_back(records[number]);
        }
        check_together(variable, group.bounds, members);
    }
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
