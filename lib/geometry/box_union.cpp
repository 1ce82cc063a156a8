#include "geometry/box_union.hpp"

#include <algorithm>

#include "geometry/mask.hpp"
#include "geometry/sweep.hpp"

namespace slabio::detail {
namespace {

/// The grid pays off up to this many of its cells for each box.
constexpr std::size_t grid_cells_a_box = 64;
constexpr std::size_t table_length_an_edge = 128;
constexpr std::uint32_t unknown = UINT32_MAX;

}  // namespace

std::uint32_t BoxUnion::Axis::number_of(std::size_t edge) {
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

void BoxUnion::add(const Box& box) {
    axes_.resize(box.start.size());
    for (std::size_t d = 0; d < axes_.size(); ++d) {
        corners_.push_back(axes_[d].number_of(box.start[d]));
        corners_.push_back(axes_[d].number_of(end_of(box, d)));
    }
    ++size_;
}

Box BoxUnion::operator[](std::size_t number) const {
    Box box;
    auto corner = corners_.begin() + static_cast<std::ptrdiff_t>(2 * axes_.size() * number);
    for (const Axis& axis : axes_) {
        box.start.push_back(axis.edges[corner[0]]);
        box.count.push_back(axis.edges[corner[1]] - axis.edges[corner[0]]);
        corner += 2;
    }
    return box;
}

std::optional<std::vector<Box>> BoxUnion::runs_on_grid() const {
    std::size_t budget = grid_cells_a_box * size_;
    std::vector<std::vector<std::size_t>> lines;   // for each axis: its edges in order
    std::vector<std::vector<std::size_t>> places;  // and each one's place there, by number
    Shape shape;
    for (const Axis& axis : axes_) {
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
    auto corner = corners_.begin();
    for (std::size_t number = 0; number < size_; ++number) {
        std::size_t first = 0;
        std::size_t cells = 1;
        for (std::size_t d = 0; d < axes_.size(); ++d) {
            on_grid.box.start[d] = places[d][*corner++];
            cells *= on_grid.box.count[d] = places[d][*corner++] - on_grid.box.start[d];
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

std::vector<Box> BoxUnion::united() const {
    if (size_ == 0) {
        return {};
    }
    std::optional<std::vector<Box>> boxes = runs_on_grid();
    if (!boxes) {
        boxes.emplace().reserve(size_);
        for (std::size_t number = 0; number < size_; ++number) {
            boxes->push_back((*this)[number]);
        }
    }
    Box bounds;
    for (const Axis& axis : axes_) {
        const auto [low, high] = std::ranges::minmax(axis.edges);
        bounds.start.push_back(low);
        bounds.count.push_back(high - low);
    }
    return covered_by(bounds, *boxes);
}

}  // namespace slabio::detail
