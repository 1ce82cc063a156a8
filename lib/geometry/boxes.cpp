#include "geometry/boxes.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "support/fail.hpp"
#include "support/notation.hpp"

namespace slabio {

void Shape::refuse_negative(long long value) {
    detail::fail(ErrorCode::invalid_argument, "a length or index cannot be negative, but is {}", value);
}

void Shape::refuse_more_dimensions() {
    detail::fail(ErrorCode::invalid_argument, "a shape has at most {} dimensions", max_dimensions);
}

void Shape::refuse_overflow() {
    detail::fail(ErrorCode::invalid_argument, "the number of cells overflows 64 bits");
}

std::string to_string(const Shape& shape) {
    return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(detail::spoken_shape(shape), " × "));
}

std::string to_string(const Box& box) {
    if (detail::Speaking::fortran()) {
        std::vector<std::string> ranges;
        for (std::size_t d = std::min(box.start.size(), box.count.size()); d-- > 0;) {
            ranges.push_back(fmt::format("{}:{}", detail::spoken_index(box.start[d]),
                                         detail::spoken_index(box.start[d] + box.count[d] - 1)));
        }
        return fmt::format("({})", fmt::join(ranges, ", "));
    }
    std::string text = "[";
    for (std::size_t d = 0; d < std::min(box.start.size(), box.count.size()); ++d) {
        const bool overflows = box.count[d] > SIZE_MAX - box.start[d];
        text += fmt::format("{}{}:{}{}", d > 0 ? ", " : "", box.start[d], overflows ? "+" : "",
                            overflows ? box.count[d] : detail::end_of(box, d));
    }
    return text + "]";
}

namespace detail {

Box intersection(const Box& a, const Box& b) {
    Box result = a;
    for (std::size_t d = 0; d < a.start.size(); ++d) {
        result.start[d] = std::max(a.start[d], b.start[d]);
        result.count[d] = std::min(end_of(a, d), end_of(b, d)) - result.start[d];
    }
    return result;
}

Box bounding_box(const Box& a, const Box& b) {
    Box result = a;
    for (std::size_t d = 0; d < a.start.size(); ++d) {
        result.start[d] = std::min(a.start[d], b.start[d]);
        result.count[d] = std::max(end_of(a, d), end_of(b, d)) - result.start[d];
    }
    return result;
}

bool fits(const Box& box, const Shape& shape) {
    if (box.start.size() != shape.size() || box.count.size() != shape.size()) {
        return false;
    }
    for (std::size_t d = 0; d < shape.size(); ++d) {
        if (box.start[d] > shape[d] || box.count[d] > shape[d] - box.start[d]) {
            return false;
        }
    }
    return true;
}

void check_box(const Box& box, std::string_view variable, const Shape& shape) {
    if (box.start.size() != shape.size() || box.count.size() != shape.size()) {
        fail(ErrorCode::invalid_argument, "a box with {} starts and {} counts does not fit \"{}\" ({})",
             box.start.size(), box.count.size(), variable, to_string(shape));
    }
    if (!fits(box, shape)) {
        fail(ErrorCode::invalid_argument, "box {} lies outside \"{}\" ({})", to_string(box), variable,
             to_string(shape));
    }
}

std::size_t offset_in(const Box& frame, const Shape& cell) {
    std::size_t offset = 0;
    for (std::size_t d = 0; d < cell.size(); ++d) {
        offset = offset * frame.count[d] + (cell[d] - frame.start[d]);
    }
    return offset;
}

Shape cell_at(const Box& frame, std::size_t offset) {
    Shape cell = frame.start;
    for (std::size_t d = cell.size(); d-- > 0;) {
        cell[d] += offset % frame.count[d];
        offset /= frame.count[d];
    }
    return cell;
}

Box slab_around(const Box& frame, std::size_t first, std::size_t last) {
    const Shape low = cell_at(frame, first);
    const Shape high = cell_at(frame, last);
    Box slab = frame;
    for (std::size_t d = 0; d < low.size() && (d == 0 || slab.count[d - 1] == 1); ++d) {
        slab.start[d] = low[d];
        slab.count[d] = high[d] + 1 - low[d];
    }
    return slab;
}

Box leading_box(const Box& frame, std::size_t offset, std::size_t most) {
    Box box{cell_at(frame, offset), frame.count};
    for (std::size_t d = box.start.size(); d-- > 0;) {
        box.count[d] = std::clamp<std::size_t>(most, 1, end_of(frame, d) - box.start[d]);
        most = box.count[d] == frame.count[d] ? most / frame.count[d] : 0;
    }
    return box;
}

std::size_t run_length(const Shape& count, const Shape& shape) {
    std::size_t length = 1;
    for (std::size_t d = shape.size(); d-- > 0;) {
        length *= count[d];
        if (count[d] != shape[d]) {
            break;
        }
    }
    return length;
}

}  // namespace detail
}  // namespace slabio
