#include "geometry/triangle.hpp"

#include <algorithm>

#include "geometry/boxes.hpp"

namespace slabio::detail {
namespace {

/// The cells with column ≤ row among the first `rows` rows and `columns` columns.
std::size_t lower_cells(std::size_t rows, std::size_t columns) {
    const std::size_t side = std::min(rows, columns);
    return side * (side + 1) / 2 + (rows - side) * columns;
}

}  // namespace

Box row_in(Triangle triangle, const Box& box, std::size_t row) {
    std::size_t begin = box.start[1];
    std::size_t end = end_of(box, 1);
    if (triangle == Triangle::lower) {
        end = std::clamp(row + 1, begin, end);
    } else if (triangle == Triangle::upper) {
        begin = std::clamp(row, begin, end);
    }
    return {{row, begin}, {1, end - begin}};
}

std::size_t cells_in(Triangle triangle, const Box& box) {
    if (triangle == Triangle::none) {
        return box.cells();
    }
    const std::size_t r =
        triangle == Triangle::lower ? 0 : 1;  // The upper triangle is the transpose's lower.
    const std::size_t c = 1 - r;
    return lower_cells(end_of(box, r), end_of(box, c)) - lower_cells(box.start[r], end_of(box, c)) -
           lower_cells(end_of(box, r), box.start[c]) + lower_cells(box.start[r], box.start[c]);
}

std::size_t cells_in(Triangle triangle, const Region& region) {
    if (const std::size_t in_box = cells_in(triangle, region.box);
        region.is_box() || in_box == region.box.cells()) {
        return region.is_box() ? in_box : region.cells();
    }
    std::size_t cells = 0;
    for_each_box_of(region, [&](const Box& box) { cells += cells_in(triangle, box); });
    return cells;
}

}  // namespace slabio::detail
