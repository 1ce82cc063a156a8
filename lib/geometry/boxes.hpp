#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include <slabio/shape.hpp>

namespace slabio::detail {

inline std::size_t end_of(const Box& box, std::size_t d) {
    return box.start[d] + box.count[d];
}

/// For boxes that are not empty.
inline bool overlap(const Box& a, const Box& b) {
    for (std::size_t d = 0; d < a.start.size(); ++d) {
        if (a.start[d] >= end_of(b, d) || b.start[d] >= end_of(a, d)) {
            return false;
        }
    }
    return true;
}

/// Of boxes that overlap.
Box intersection(const Box& a, const Box& b);
Box bounding_box(const Box& a, const Box& b);

/// Whether `box` has an array's number of dimensions and lies inside it. An empty box may start at the end.
bool fits(const Box& box, const Shape& shape);
/// Throws unless `box` fits the variable of this name and shape.
void check_box(const Box& box, std::string_view variable, const Shape& shape);

/// Where `cell` comes in the C order of `frame`.
std::size_t offset_in(const Box& frame, const Shape& cell);
/// The inverse of `offset_in`.
Shape cell_at(const Box& frame, std::size_t offset);

/// How many cells of a box of `count` follow one another in an array of `shape` in C order.
std::size_t run_length(const Shape& count, const Shape& shape);

/// Steps `cell` through `box` in C order, along its first `dimensions` only. False after the last.
inline bool advance(Shape& cell, const Box& box, std::size_t dimensions) {
    for (std::size_t d = dimensions; d-- > 0;) {
        if (++cell[d] < end_of(box, d)) {
            return true;
        }
        cell[d] = box.start[d];
    }
    return false;
}

/// Calls `visit` with each part of `box`, which is not empty, that is contiguous in an array of `shape`.
template <class Visit>
void for_each_run(const Box& box, const Shape& shape, Visit&& visit) {
    std::size_t outer = shape.size();
    while (outer > 1 && box.count[outer - 1] == shape[outer - 1]) {
        --outer;
    }
    outer -= outer > 0 ? 1 : 0;
    Box run = box;
    for (std::size_t d = 0; d < outer; ++d) {
        run.count[d] = 1;
    }
    do {
        visit(static_cast<const Box&>(run));
    } while (advance(run.start, box, outer));
}

}  // namespace slabio::detail
