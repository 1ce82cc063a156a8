#include "reader/checker.hpp"

#include <algorithm>

#include "geometry/region_sets.hpp"

namespace slabio::detail {

// Ranks' maps and strides interleave, so those that share rows are checked in one reading of them.
void Checker::check(const VariableDefinition& variable, std::vector<Record> records) {
    std::ranges::sort(records, [](const Record& a, const Record& b) {
        return std::ranges::lexicographical_compare(a.box.start, b.box.start);
    });
    std::vector<const Record*> scattered;
    std::vector<Region> regions;
    for (const Record& record : records) {
        if (record.pattern) {
            scattered.push_back(&record);
            regions.push_back(record.region());
        } else {
            check_together(variable, {&record, 1});
        }
    }
    for (const auto& numbers : bands_of(regions)) {
        std::vector<Record> band;
        band.reserve(numbers.size());
        for (const std::size_t number : numbers) {
            band.push_back(*scattered[number]);
        }
        check_together(variable, band);
    }
}

void Checker::check_together(const VariableDefinition& variable, std::span<const Record> records) {
    checksums_.resize(std::max(checksums_.size(), records.size()));
    Box bounds = records[0].box;
    for (std::size_t i = 0; i < records.size(); ++i) {
        bounds = bounding_box(bounds, records[i].box);
        checksums_[i].reset();
    }
    // Large enough for a whole row of chunks as a rule, so that a compressed one is unpacked only once.
    constexpr std::size_t window_bytes = 32 * mebibyte;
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
        if (!causes[i].empty() || (record.checksum && *record.checksum != checksums_[i].value())) {
            found_.flaws.push_back({causes[i].empty() ? Flaw::Kind::corrupt : Flaw::Kind::unreadable,
                                    variable.name, record.box, cells, causes[i]});
        } else {
            (record.checksum ? found_.checked_cells : found_.unchecked_cells) += cells;
        }
    }
}

}  // namespace slabio::detail
