#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "geometry/boxes.hpp"

namespace slabio::detail {

/// Which cells of a box are meant. One pattern serves any number of boxes.
struct Pattern {
    /// Every `stride`-th cell from the box's first to its last, in each dimension; or, if this is empty, …
    Shape stride;
    /// … these runs of the box's C order, ascending and not empty.
    std::vector<Run> runs;
    std::size_t run_cells = 0;
    std::uint64_t id = 0;  ///< a hash of the runs
};
using SharedPattern = std::shared_ptr<const Pattern>;

SharedPattern pattern_of(std::vector<Run> runs);
SharedPattern pattern_of(const Shape& stride);

/// Adds a run that starts no earlier than the last one ends, joining the two if they touch.
inline void append(std::vector<Run>& runs, const Run& run) {
    if (!runs.empty() && runs.back().start + runs.back().length == run.start) {
        runs.back().length += run.length;
    } else {
        runs.push_back(run);
    }
}

/// Any cells of an array, never none: those of a box, or some of them.
struct Region {
    Box box{};
    SharedPattern pattern{};  ///< null: all

    [[nodiscard]] bool is_box() const { return !pattern; }
    [[nodiscard]] bool has_runs() const { return pattern && pattern->stride.empty(); }
    /// Unless it has runs: the distance between its cells, and their number, in each dimension.
    [[nodiscard]] std::size_t stride(std::size_t d) const { return pattern ? pattern->stride[d] : 1; }
    [[nodiscard]] Shape counts() const;
    [[nodiscard]] std::size_t cells() const;
};

bool operator==(const Region& a, const Region& b);

/// In C order.
inline Shape last_cell(const Region& region) {
    if (!region.has_runs()) {
        return last_cell(region.box);
    }
    const Run& last = region.pattern->runs.back();
    return cell_at(region.box, last.start + last.length - 1);
}

/// `cells.count` cells in each dimension, `stride` apart.
Region strided_region(const Box& cells, Shape stride);
/// Some runs of `frame`; a plain box if they are all of it.
Region region_of(const Box& frame, std::vector<Run> runs);
/// The cells in `box`, if any, of a region that has no runs.
std::optional<Region> clipped(const Region& region, const Box& box);

/// The cells of any region, if it has some, whose first index is under `rows`.
std::optional<Region> first_rows_of(const Region& region, std::size_t rows);

/// Of a region that has no runs and lies in `frame`: visits its runs in the frame's C order.
template <class Visit>
void for_each_strided_run(const Region& region, const Box& frame, Visit&& visit) {
    const Box indices = whole(region.counts());
    std::size_t outer = indices.count.size();
    std::size_t length = 1;
    std::size_t line = 1;  // cells of the frame in the dimensions from `outer` on
    while (outer > 0 && length == line && region.stride(outer - 1) == 1) {
        --outer;
        length *= indices.count[outer];
        line *= frame.count[outer];
    }
    const std::size_t rows = outer > 0 ? indices.count[--outer] : 1;
    const std::size_t pitch = rows > 1 ? line * region.stride(outer) : 0;
    Shape index = indices.start;
    Shape cell = region.box.start;
    do {
        for (std::size_t d = 0; d < outer; ++d) {
            cell[d] = region.box.start[d] + index[d] * region.stride(d);
        }
        const std::size_t first = offset_in(frame, cell);
        for (std::size_t row = 0; row < rows; ++row) {
            visit(Run{first + row * pitch, length});
        }
    } while (advance(index, indices, outer));
}

/// Visits the cells of `region` that lie in `frame`, as ascending runs of the frame's C order.
template <class Visit>
void for_each_run_in(const Region& region, const Box& frame, Visit&& visit) {
    if (!region.has_runs()) {
        if (const auto part = clipped(region, frame)) {
            for_each_strided_run(*part, frame, visit);
        }
        return;
    }
    if (!overlap(region.box, frame)) {
        return;
    }
    // Line by line: stretches that are contiguous both in the region's box and in the frame.
    const Box part = intersection(region.box, frame);
    const std::size_t length =
        std::min(run_length(part.count, region.box.count), run_length(part.count, frame.count));
    const std::vector<Run>& runs = region.pattern->runs;
    auto next = runs.begin();
    for (std::size_t done = 0, cells = part.cells(); done < cells; done += length) {
        const Shape cell = cell_at(part, done);
        const std::size_t begin = offset_in(region.box, cell);
        const std::size_t shift = offset_in(frame, cell) - begin;
        next = std::partition_point(next, runs.end(),
                                    [&](auto& run) { return run.start + run.length <= begin; });
        for (auto run = next; run != runs.end() && run->start < begin + length; ++run) {
            const std::size_t start = std::max(run->start, begin);
            visit(Run{start + shift, std::min(run->start + run->length, begin + length) - start});
        }
    }
}

/// Visits disjoint boxes that make up a region: one for a box, and otherwise some for each run.
template <class Visit>
void for_each_box_of(const Region& region, Visit&& visit) {
    for_each_run_in(region, region.box, [&](const Run& run) { for_each_box_of(region.box, run, visit); });
}

}  // namespace slabio::detail
