#include "reader/queries.hpp"

#include "geometry/triangle.hpp"
#include "stats/host/scan.hpp"
#include "support/checksum.hpp"

namespace slabio::detail {
namespace {

/// False if the variable has no records.
bool for_each_record_in(Source& source, const TypedView& typed, const Box& stored,
                        const EntryReader::Visit& visit) {
    const std::optional<std::size_t> number = source.holding(typed).recorded;
    if (number && stored.cells() > 0) {
        const bool one_step = typed.stored().has_steps() && stored.count[0] == 1;
        source.catalogue().for_each(*number, one_step ? std::optional(stored.start[0]) : std::nullopt,
                                    [&](const Record& record) {
                                        if (overlap(record.box, stored)) {
                                            visit(record);
                                        }
                                    });
    }
    return number.has_value();
}

}  // namespace

Box scope_of(const TypedView& typed, std::optional<std::size_t> step, const std::optional<Box>& box) {
    const AnyVariable& variable = typed.seen();
    const Extent extent{variable, typed.stored().has_steps(), step};
    if (step && !extent.has_steps) {
        fail(ErrorCode::invalid_argument, "a step is selected, but \"{}\" has no steps", variable.name);
    }
    if (!step) {
        return checked_box(extent, box.value_or(whole(variable.shape)));
    }
    const Box in_step = box.value_or(whole(without_first(variable.shape)));
    checked_size(extent, at_step(*step, in_step));
    return checked_box(extent, in_step);
}

void for_each_block_in(Source& source, const TypedView& typed, const Box& scope,
                       const std::function<void(const Region&, const Statistics&)>& visit) {
    const Box stored = typed.to_stored(scope);
    const Triangle triangle = typed.stored().triangle();
    const bool recorded = for_each_record_in(source, typed, stored, [&](const Record& record) {
        const Region region = record.region();
        if (const std::size_t cells = cells_in(triangle, region); cells > 0) {
            StatisticsSum sum;
            sum.add(record, cells);
            visit(region, typed.to_seen(sum.statistics()));
        }
    });
    if (!recorded && stored.cells() > 0) {
        const Holding& holding = source.holding(typed);
        for (const Box& box : holding.written.covered(stored)) {
            visit({box}, holding.stats);
        }
    }
}

void for_each_put_in(Source& source, const TypedView& typed, const Box& scope,
                     const std::function<void(const Box&, std::size_t, const Statistics&)>& visit) {
    const Box stored = typed.to_stored(scope);
    const Triangle triangle = typed.stored().triangle();
    const auto stamp_of = [](const Record& record) {
        const std::array<std::uint64_t, 3> fields = record.stamp();
        return checksum(std::as_bytes(std::span(fields)));
    };
    std::vector<std::uint64_t> stamps;
    if (!for_each_record_in(source, typed, stored,
                            [&](const Record& record) { stamps.push_back(stamp_of(record)); })) {
        for_each_block_in(source, typed, scope, [&](const Region& region, const Statistics& stats) {
            visit(region.box, cells_in(triangle, region), stats);
        });
        return;
    }
    std::ranges::sort(stamps);
    const auto has_several = [&](std::uint64_t stamp) {
        const auto [first, end] = std::equal_range(stamps.begin(), stamps.end(), stamp);
        return end - first > 1;
    };
    std::map<std::uint64_t, std::pair<Box, RecordSum>> puts;
    const auto give = [&](const Box& box, const RecordSum& sum) {
        if (sum.cells > 0) {
            visit(box, sum.cells, typed.to_seen(sum.statistics.statistics()));
        }
    };
    for_each_record_in(source, typed, stored, [&](const Record& record) {
        const bool is_part = record.kind != RecordKind::bounds && record.kind != RecordKind::adopted &&
                             record.kind != RecordKind::outdated;
        if (is_part && has_several(stamp_of(record))) {
            auto& [box, sum] = puts.try_emplace(stamp_of(record), record.box, RecordSum()).first->second;
            box = bounding_box(box, record.box);
            sum.add(record, triangle);
        } else {
            RecordSum sum;
            sum.add(record, triangle);
            give(record.box, sum);
        }
    });
    for (const auto& [stamp, put] : puts) {
        give(put.first, put.second);
    }
}

Statistics step_statistics(Source& source, const TypedView& typed, std::size_t step) {
    const Box stored = typed.to_stored(scope_of(typed, step));
    StatisticsSum sum;
    const bool recorded = for_each_record_in(source, typed, stored, [&](const Record& record) {
        const Region region = record.region();
        std::size_t cells = region.cells();
        if (record.box.count[0] > 1) {
            cells = 0;
            for_each_run_in(region, stored, [&](const Run& run) { cells += run.length; });
        }
        sum.add(record, cells, cells < region.cells());
    });
    if (const VariableDefinition& variable = typed.stored();
        is_series(variable) && sum.statistics().quality == StatsQuality::bounds &&
        source.holding(typed).written.holes_in({stored}).empty()) {
        std::array<std::byte, tiny_step_bytes> values{};
        source.check_readable(variable.name);
        source.read_unchecked(variable, stored, values.data());
        const stats::Numbers numbers = numbers_of(variable, source.contents().own_fill(variable.name));
        const auto tallies = stats::scan(numbers, values.data(), stored.cells() * size_of(variable.type));
        sum = {};
        sum.add({.kind = RecordKind::exact, .ranges = ranges_of(numbers.kind, tallies)}, stored.cells());
    }
    return typed.to_seen(recorded ? sum.statistics() : source.holding(typed).stats);
}

}  // namespace slabio::detail
