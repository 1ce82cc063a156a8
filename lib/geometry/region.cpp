#include "geometry/region.hpp"

#include "support/arithmetic.hpp"
#include "support/checksum.hpp"

namespace slabio::detail {

SharedPattern pattern_of(std::vector<Run> runs) {
    Pattern pattern{{}, std::move(runs)};
    pattern.runs.shrink_to_fit();
    for (const Run& run : pattern.runs) {
        pattern.run_cells += run.length;
    }
    pattern.id = checksum(std::as_bytes(std::span(pattern.runs)));
    return std::make_shared<const Pattern>(std::move(pattern));
}

SharedPattern pattern_of(const Shape& stride) {
    return std::make_shared<const Pattern>(Pattern{stride, {}});
}

Shape Region::counts() const {
    Shape counts = box.count;
    for (std::size_t d = 0; pattern && d < counts.size(); ++d) {
        counts[d] = divide_up(counts[d], stride(d));
    }
    return counts;
}

std::size_t Region::cells() const {
    return has_runs() ? pattern->run_cells : counts().cells();
}

bool operator==(const Region& a, const Region& b) {
    return a.box == b.box &&
           (a.pattern == b.pattern || (a.pattern && b.pattern && a.pattern->stride == b.pattern->stride &&
                                       a.pattern->id == b.pattern->id));
}

Region strided_region(const Box& cells, Shape stride) {
    Box box = cells;
    for (std::size_t d = 0; d < stride.size(); ++d) {
        stride[d] = cells.count[d] > 1 ? stride[d] : 1;
        box.count[d] = (cells.count[d] - 1) * stride[d] + 1;
    }
    return {box, box == cells ? nullptr : pattern_of(stride)};
}

Region region_of(const Box& frame, std::vector<Run> runs) {
    return {frame, runs[0].length == frame.cells() ? nullptr : pattern_of(std::move(runs))};
}

std::optional<Region> clipped(const Region& region, const Box& box) {
    if (!overlap(region.box, box)) {
        return std::nullopt;
    }
    Box part = intersection(region.box, box);
    for (std::size_t d = 0; region.pattern && d < part.start.size(); ++d) {
        const std::size_t origin = region.box.start[d];
        const std::size_t first = divide_up(part.start[d] - origin, region.stride(d));
        const std::size_t last = (end_of(part, d) - 1 - origin) / region.stride(d);
        if (first > last) {
            return std::nullopt;
        }
        part.start[d] = origin + first * region.stride(d);
        part.count[d] = (last - first) * region.stride(d) + 1;
    }
    return Region{part, region.pattern};
}

std::optional<Region> first_rows_of(const Region& region, std::size_t rows) {
    if (region.box.start[0] >= rows) {
        return std::nullopt;
    }
    Box frame = region.box;
    frame.count[0] = std::min(frame.count[0], rows - frame.start[0]);
    if (!region.has_runs()) {
        return clipped(region, frame);
    }
    std::vector<Run> runs;
    for_each_run_in(region, frame, [&](const Run& run) { append(runs, run); });
    return runs.empty() ? std::nullopt : std::optional(region_of(frame, std::move(runs)));
}

}  // namespace slabio::detail
