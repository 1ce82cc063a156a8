#include "geometry/box_union.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "geometry/mask.hpp"
#include "geometry/sweep.hpp"

namespace slabio::detail {
namespace {

/// The grid pays off up to this many of its cells for each box.
constexpr std::size_t grid_cells_a_box = 64;
constexpr std::size_t table_length_an_edge = 128;
constexpr std::uint32_t unknown = UINT32_MAX;

/// The edges of many boxes in one dimension, numbered as they come.
struct Axis {
    std::vector<std::size_t> edges;
    std::unordered_map<std::size_t, std::uint32_t> numbers;
    std::vector<std::uint32_t> known;  ///< the same as a table, as far as the edges lie close enough for one

    std::uint32_t number_of(std::size_t edge) {
        if (edge < known.size() && known[edge] != unknown) {
            return known[edge];
        }
        const auto [entry, is_new] = numbers.try_emplace(edge, static_cast<std::uint32_t>(edges.size()));
        if (is_new) {
            edges.push_back(edge);
        }
        if (edge < table_length_an_edge * edges.size()) {
            known.resize(std::max(known.size(), edge + 1), unknown);
            known[edge] = entry->second;
        }
        return entry->second;
    }
};

/// The blocks of a decomposition share their edges, so their union is found on the coarse grid that those
/// draw. Nothing if the grid is too fine, or the boxes lie on one another many times over.
std::optional<std::vector<Box>> runs_on_grid(const PackedBoxes& boxes, std::vector<Axis>& axes) {
    std::size_t budget = grid_cells_a_box * boxes.size();
    std::vector<std::vector<std::size_t>> lines;   // for each axis: its edges in order
    std::vector<std::vector<std::size_t>> places;  // and each one's place there, by number
    Shape shape;
    for (const Axis& axis : axes) {
        std::vector<std::size_t>& sorted = lines.emplace_back(axis.edges);
        std::ranges::sort(sorted);
        for (std::size_t& edge : places.emplace_back(axis.edges)) {
            edge = static_cast<std::size_t>(std::ranges::lower_bound(sorted, edge) - sorted.begin());
        }
        if (sorted.size() - 1 > budget / shape.cells()) {
            return std::nullopt;
        }
        shape.push_back(sorted.size() - 1);
    }
    const Box grid = whole(shape);
    Mask mask(grid);
    Region on_grid{grid};
    for (std::size_t number = 0; number < boxes.size(); ++number) {
        std::size_t first = 0;
        std::size_t cells = 1;
        for (std::size_t d = 0; d < axes.size(); ++d) {
            on_grid.box.start[d] = places[d][axes[d].number_of(boxes.begin_of(number, d))];
            cells *= on_grid.box.count[d] =
                places[d][axes[d].number_of(boxes.end_of(number, d))] - on_grid.box.start[d];
            first = first * shape[d] + on_grid.box.start[d];
        }
        if (cells > budget) {
            return std::nullopt;
        }
        budget -= cells;
        cells == 1 ? mask.add_cell(first) : static_cast<void>(mask.add(on_grid));
    }
    std::vector<Box> runs;
    mask.for_each_run([&](const Run& run) {
        for_each_box_of(grid, run, [&](Box box) {
            for (std::size_t d = 0; d < lines.size(); ++d) {
                box.count[d] = lines[d][end_of(box, d)] - lines[d][box.start[d]];
                box.start[d] = lines[d][box.start[d]];
            }
            runs.push_back(box);
        });
    });
    return runs;
}

}  // namespace

std::vector<Box> union_of(const PackedBoxes& boxes) {
    if (boxes.size() == 0) {
        return {};
    }
    std::vector<Axis> axes(boxes.dimensions());
    for (std::size_t number = 0; number < boxes.size(); ++number) {
        for (std::size_t d = 0; d < axes.size(); ++d) {
            axes[d].number_of(boxes.begin_of(number, d));
            axes[d].number_of(boxes.end_of(number, d));
        }
    }
    std::optional<std::vector<Box>> parts = runs_on_grid(boxes, axes);
    if (!parts) {
        parts.emplace().reserve(boxes.size());
        for (std::size_t number = 0; number < boxes.size(); ++number) {
            parts->push_back(boxes[number]);
        }
    }
    Box bounds;
    for (const Axis& axis : axes) {
        const auto [low, high] = std::ranges::minmax(axis.edges);
        bounds.start.push_back(low);
        bounds.count.push_back(high - low);
    }
    return covered_by(bounds, *parts);
}

}  // namespace slabio::detail
