#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include <slabio/selection.hpp>
#include <slabio/shape.hpp>

namespace slabio::detail {

inline std::size_t end_of(const Box& box, std::size_t d) {
    return box.start[d] + box.count[d];
}

/// Of a box that is not empty.
inline Shape last_cell(const Box& box) {
    Shape cell = box.start;
    for (std::size_t d = 0; d < cell.size(); ++d) {
        cell[d] = end_of(box, d) - 1;
    }
    return cell;
}

inline Shape without_first(const Shape& shape) {
    Shape rest;
    for (std::size_t d = 1; d < shape.size(); ++d) {
        rest.push_back(shape[d]);
    }
    return rest;
}

inline Shape with_first(std::size_t first, const Shape& rest) {
    Shape shape(first);
    for (const std::size_t length : rest) {
        shape.push_back(length);
    }
    return shape;
}

/// `lengths`, but none beyond those of an array of `shape`.
inline Shape clipped_to(const Shape& shape, Shape lengths) {
    for (std::size_t d = 0; d < lengths.size(); ++d) {
        lengths[d] = std::min(lengths[d], shape[d]);
    }
    return lengths;
}

/// The box with another range in its first dimension.
inline Box in_rows(Box box, std::size_t first, std::size_t count) {
    box.start[0] = first;
    box.count[0] = count;
    return box;
}

/// `count` steps of an array of `shape`, from `first` on.
inline Box steps_of(const Shape& shape, std::size_t first, std::size_t count) {
    return in_rows(whole(shape), first, count);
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

inline bool contains(const Box& outer, const Box& inner) {
    for (std::size_t d = 0; d < outer.start.size(); ++d) {
        if (inner.start[d] < outer.start[d] || end_of(inner, d) > end_of(outer, d)) {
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

/// The smallest box that is one run of `frame` and holds its cells from offset `first` to `last`.
Box slab_around(const Box& frame, std::size_t first, std::size_t last);
/// The largest box that starts at `offset` in `frame`, is one run of it, and has `most` cells at most.
Box leading_box(const Box& frame, std::size_t offset, std::size_t most);

/// How many cells of a box of `count` follow one another in an array of `shape` in C order.
std::size_t run_length(const Shape& count, const Shape& shape);

/// Calls `visit` with the few boxes that make up a run of `frame`, in order.
template <class Visit>
void for_each_box_of(const Box& frame, Run run, Visit&& visit) {
    while (run.length > 0) {
        const Box box = leading_box(frame, run.start, run.length);
        visit(box);
        run = {run.start + box.cells(), run.length - box.cells()};
    }
}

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
