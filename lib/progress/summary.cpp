#include "progress/summary.hpp"

#include <algorithm>

#include "geometry/triangle.hpp"

namespace slabio::detail {
namespace {

const char* why_unscanned(Knowledge knowledge) {
    if (knowledge == Knowledge::text) {
        return "characters have no statistics";
    }
    return knowledge == Knowledge::on_host ? "written from host memory with stats.level = \"gpu_only\""
                                           : "written with stats.level = \"off\"";
}

}  // namespace

std::span<const Record> records_of(const Ledger& settled, std::size_t variable) {
    const auto& all = settled.records;
    const auto begin =
        std::partition_point(all.begin(), all.end(), [&](auto& r) { return r.variable < variable; });
    return {begin, std::partition_point(begin, all.end(), [&](auto& r) { return r.variable == variable; })};
}

Summary summarise(std::span<const Record> settled, const Shape& shape, Triangle triangle, Unions& unions) {
    Summary summary;
    summary.wanted_cells = cells_in(triangle, whole(shape));
    std::vector<Region> regions;
    Ranges ranges;
    const char* unscanned = nullptr;
    bool scanned = false;
    bool overwritten = false;
    for (const Record& record : settled) {
        const std::size_t cells = cells_in(triangle, regions.emplace_back(record.region()));
        summary.written_cells += cells;
        if (cells > 0 && !has_ranges(record.knowledge)) {
            unscanned = why_unscanned(record.knowledge);
        } else if (cells > 0) {
            Ranges own = record.ranges;
            for (Range& range : own) {  // Bounds come with the counts of a larger box.
                range.count = std::min<std::uint64_t>(range.count, cells);
                range.nan_count = std::min<std::uint64_t>(range.nan_count, cells);
            }
            merge(ranges, own);
            scanned = true;
            overwritten = overwritten || record.knowledge == Knowledge::bounds;
        }
    }
    summary.written = unions.of(regions).regions;

    summary.stats = {StatsQuality::exact, "", ranges[0], ranges[1]};
    if (!scanned) {
        summary.stats = {StatsQuality::absent, unscanned != nullptr ? unscanned : "nothing is written"};
    } else if (unscanned != nullptr) {
        summary.stats.quality = StatsQuality::partial;
        summary.stats.reason = std::string("some blocks were ") + unscanned;
    } else if (overwritten) {
        summary.stats.quality = StatsQuality::bounds;
        summary.stats.reason = "cells were overwritten, and their old values still count";
    }
    return summary;
}

}  // namespace slabio::detail
