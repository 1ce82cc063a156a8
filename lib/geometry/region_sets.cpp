#include "geometry/region_sets.hpp"

#include <algorithm>
#include <numeric>

#include "geometry/mask.hpp"
#include "geometry/sweep.hpp"

namespace slabio::detail {
namespace {

/// The boxes of those that overlap `frame`; nothing if one of them has a pattern.
std::optional<std::vector<Box>> plain_boxes(std::span<const Region> regions, const Box& frame) {
    std::vector<Box> boxes;
    for (const Region& region : regions) {
        if (overlap(region.box, frame)) {
            if (!region.is_box()) {
                return std::nullopt;
            }
            boxes.push_back(region.box);
        }
    }
    return boxes;
}

/// The same for regions that differ only in where they all lie.
std::vector<std::uint64_t> signature_of(std::span<const Region> regions, const Box& bounds) {
    std::vector<std::uint64_t> signature{bounds.start.size()};
    for (const Region& region : regions) {
        signature.push_back(region.has_runs() ? region.pattern->id : 0);
        for (std::size_t d = 0; d < bounds.start.size(); ++d) {
            signature.insert(signature.end(), {region.box.start[d] - bounds.start[d], region.box.count[d],
                                               region.has_runs() ? 0 : region.stride(d)});
        }
    }
    return signature;
}

}  // namespace

Box bounds_of(std::span<const Region> regions) {
    Box bounds = regions[0].box;
    for (const Region& region : regions) {
        bounds = bounding_box(bounds, region.box);
    }
    return bounds;
}

std::vector<Region> difference(const Region& region, std::span<const Region> others) {
    std::vector<Region> rest;
    if (const auto boxes = plain_boxes(others, region.box)) {
        for (const Box& box : not_covered_by(region.box, *boxes)) {
            rest.push_back({box});
        }
        if (region.is_box() || rest.empty()) {
            return rest;
        }
        if (!region.has_runs()) {
            std::vector<Region> parts;
            for (const Region& uncovered : rest) {
                if (auto part = clipped(region, uncovered.box)) {
                    parts.push_back(std::move(*part));
                }
            }
            return parts;
        }
    }
    std::vector<Run> runs;
    for_each_window(region.box, [&](const Box& window, std::size_t offset) {
        Mask mask(window);
        mask.add(region);
        for (std::size_t i = 0; i < others.size() && mask.count() > 0; ++i) {
            mask.remove(others[i]);
        }
        mask.for_each_run([&](const Run& run) { append(runs, {offset + run.start, run.length}); });
    });
    return runs.empty() ? std::vector<Region>() : std::vector{region_of(region.box, std::move(runs))};
}

std::optional<Box> first_common_box(const Region& a, const Region& b) {
    std::optional<Box> first;
    if (!overlap(a.box, b.box)) {
        return first;
    }
    if (a.is_box() && b.is_box()) {
        return intersection(a.box, b.box);
    }
    for_each_window(intersection(a.box, b.box), [&](const Box& window, std::size_t /*offset*/) {
        if (first) {
            return;
        }
        Mask common(window);
        common.add(a);
        for (const Region& outside : difference({window}, {&b, 1})) {
            common.remove(outside);
        }
        common.for_each_run([&](const Run& run) {
            if (!first) {
                first = leading_box(window, run.start, run.length);
            }
        });
    });
    return first;
}

std::vector<std::vector<std::size_t>> bands_of(std::span<const Region> regions) {
    std::vector<std::size_t> order(regions.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
        return regions[a].box.start[0] < regions[b].box.start[0];
    });
    std::vector<std::vector<std::size_t>> bands;
    std::size_t end = 0;
    for (const std::size_t number : order) {
        const Box& box = regions[number].box;
        if (bands.empty() || (box.start[0] >= end && !box.start.empty())) {
            bands.emplace_back();
        }
        bands.back().push_back(number);
        end = std::max(end, end_of(box, 0));
    }
    return bands;
}

std::vector<ReadingGroup> reading_groups(std::span<const Region> regions) {
    std::vector<ReadingGroup> groups;
    std::vector<Region> scattered;
    std::vector<std::size_t> numbers;
    for (std::size_t i = 0; i < regions.size(); ++i) {
        if (regions[i].is_box()) {
            groups.push_back({regions[i].box, {i}});
        } else {
            scattered.push_back(regions[i]);
            numbers.push_back(i);
        }
    }
    for (std::vector<std::size_t>& band : bands_of(scattered)) {
        Box bounds = scattered[band[0]].box;
        for (std::size_t& member : band) {
            bounds = bounding_box(bounds, scattered[member].box);
            member = numbers[member];
        }
        groups.push_back({bounds, std::move(band)});
    }
    std::ranges::sort(groups, [](const ReadingGroup& a, const ReadingGroup& b) {
        return std::ranges::lexicographical_compare(a.bounds.start, b.bounds.start);
    });
    return groups;
}

Union Unions::of(std::span<const Region> regions) {
    Union result;
    if (regions.empty()) {
        return result;
    }
    const Box bounds = bounds_of(regions);
    auto boxes = plain_boxes(regions, bounds);
    if (!boxes) {
        boxes.emplace();
        std::vector<Region> band;
        for (const auto& numbers : bands_of(regions)) {
            band.clear();
            for (const std::size_t number : numbers) {
                band.push_back(regions[number]);
            }
            const Box frame = bounds_of(band);
            if (const auto plain = plain_boxes(band, frame)) {
                boxes->insert(boxes->end(), plain->begin(), plain->end());
                continue;
            }
            const auto& [pattern, cells] = known(band, frame);
            if (cells == frame.cells()) {
                boxes->push_back(frame);
                continue;
            }
            if (pattern) {
                band.assign(1, {frame, *pattern});
            }
            result.regions.insert(result.regions.end(), band.begin(), band.end());
            result.cells += cells;
        }
    }
    for (const Box& box : covered_by(bounds, *boxes)) {
        result.regions.push_back({box});
        result.cells += box.cells();
    }
    return result;
}

const Unions::Known& Unions::known(std::span<const Region> band, const Box& bounds) {
    auto signature = signature_of(band, bounds);
    if (const auto found = known_.find(signature); found != known_.end()) {
        return found->second;
    }
    // Strides stay strides: as runs they could take more memory than their values.
    std::size_t most_runs = band.size();
    for (const Region& region : band) {
        most_runs += region.has_runs() ? region.pattern->runs.size() : 0;
    }
    Known result;
    std::vector<Run> runs;
    for_each_window(bounds, [&](const Box& window, std::size_t offset) {
        Mask mask(window);
        for (const Region& region : band) {
            result.cells += mask.add(region);
        }
        mask.for_each_run([&](const Run& run) {
            if (runs.size() <= most_runs) {
                append(runs, {offset + run.start, run.length});
            }
        });
    });
    if (runs.size() <= most_runs) {
        result.pattern = pattern_of(std::move(runs));
    }
    return known_[std::move(signature)] = result;
}

}  // namespace slabio::detail
