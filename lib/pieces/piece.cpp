#include "pieces/piece.hpp"

#include <algorithm>

#include "support/fail.hpp"
#include "support/notation.hpp"

namespace slabio::detail {
namespace {

/// The step of a selection that has no dimension for it.
std::size_t step_of(const Extent& extent, const Selection& selection) {
    const auto step = selection.step ? selection.step : extent.step;
    if (!step && extent.variable.shape[0] == 0) {
        fail(ErrorCode::invalid_argument, "\"{}\" has no step yet{}", extent.variable.name,
             extent.more_steps);
    }
    if (!step) {
        fail(ErrorCode::invalid_argument, "\"{}\" has steps, but the selection names none: {}",
             extent.variable.name, spoken_words("use slabio::at_step", "set its step", "give step="));
    }
    return *step;
}

void check_within_steps(const Extent& extent, const Box& box) {
    const std::size_t steps = extent.variable.shape[0];
    if (extent.is_growing && !box.start.empty() && !box.count.empty() &&
        (box.start[0] > steps || box.count[0] > steps - box.start[0])) {
        fail(ErrorCode::invalid_argument,
             "box {} of \"{}\" lies beyond its {} rows; all ranks add some with append()", to_string(box),
             extent.variable.name, steps);
    }
    if (extent.has_steps && !box.start.empty() && !box.count.empty() && box.count[0] > 0 &&
        (box.start[0] >= steps || box.count[0] > steps - box.start[0])) {
        const std::int64_t step = spoken_index(std::max(box.start[0], steps));
        fail(ErrorCode::invalid_argument, "step {} of \"{}\" lies {} its {} steps{}", step,
             extent.variable.name, step < spoken_index(0) ? "before" : "beyond", steps, extent.more_steps);
    }
}

/// The selection's starts and counts, and its strides, in all dimensions.
std::pair<Box, std::optional<Shape>> in_all_dimensions(const Extent& extent, const Selection& selection) {
    const AnyVariable& variable = extent.variable;
    if (selection.step && !extent.has_steps) {
        fail(ErrorCode::invalid_argument, "a step is selected, but \"{}\" has no steps", variable.name);
    }
    if (selection.map) {
        return {extent.has_steps ? steps_of(variable.shape, step_of(extent, selection), 1)
                                 : whole(variable.shape),
                std::nullopt};
    }
    const Box& box = selection.box;
    if (selection.stride && selection.stride->size() != box.count.size()) {
        fail(ErrorCode::invalid_argument, "a box of \"{}\" has {} counts and {} strides", variable.name,
             box.count.size(), selection.stride->size());
    }
    if (extent.has_steps && box.start.size() + 1 == variable.shape.size() &&
        box.count.size() == box.start.size()) {
        return {{with_first(step_of(extent, selection), box.start), with_first(1, box.count)},
                selection.stride ? std::optional(with_first(1, *selection.stride)) : std::nullopt};
    }
    if (selection.step) {
        fail(ErrorCode::invalid_argument, "a box in one step of \"{}\" has {} dimensions, not {}",
             variable.name, variable.shape.size() - 1, box.start.size());
    }
    return {box, selection.stride};
}

void check_strides(const Extent& extent, const Box& box, const Shape& stride) {
    const AnyVariable& variable = extent.variable;
    for (std::size_t d = 0; d < stride.size(); ++d) {
        if (stride[d] == 0) {
            fail(ErrorCode::invalid_argument, "box {} of \"{}\" has a stride of 0", to_string(box),
                 variable.name);
        }
        if (box.count[d] > 0 && box.count[d] - 1 > (variable.shape[d] - 1 - box.start[d]) / stride[d]) {
            fail(ErrorCode::invalid_argument,
                 "{} cells from index {} with a stride of {} lie outside \"{}\" ({}) in dimension {}",
                 box.count[d], spoken_index(box.start[d]), static_cast<std::int64_t>(stride[d]),
                 variable.name, to_string(variable.shape), spoken_index(spoken_place(d, stride.size())));
        }
    }
}

struct Selected {
    std::optional<Region> region;
    std::size_t size;
};

Selected selected(const Extent& extent, const Selection& selection) {
    const AnyVariable& variable = extent.variable;
    const auto [box, stride] = in_all_dimensions(extent, selection);
    check_within_steps(extent, box);
    check_box(box, variable.name, variable.shape);
    const std::size_t cells = box.cells();
    if (selection.map) {
        const MapAnalysis& map = *selection.map;
        try {
            map.check_range(cells);
        } catch (const Error&) {
            throw current_error(fmt::format("the map for \"{}\"", variable.name));
        }
        return {map.pattern() ? std::optional(Region{box, map.pattern()}) : std::nullopt, map.size()};
    }
    if (stride) {
        check_strides(extent, box, *stride);
    }
    if (cells == 0) {
        return {std::nullopt, 0};
    }
    return {stride ? strided_region(box, *stride) : Region{box}, cells};
}

std::string title_of(const Selection& selection, const AnyVariable& variable) {
    if (selection.map) {
        return fmt::format("the map for \"{}\"", variable.name);
    }
    return selection.stride
               ? fmt::format("the strided box of {} in \"{}\"", to_string(selection.box.count), variable.name)
               : fmt::format("box {} of \"{}\"", to_string(selection.box), variable.name);
}

/// Whether the cells of `next` come straight after those of `box`, in the C order of a box of both.
bool extend(Box& box, const Box& next) {
    std::size_t d = 0;
    while (d < box.start.size() && box.start[d] == next.start[d] && box.count[d] == 1 && next.count[d] == 1) {
        ++d;
    }
    if (d == box.start.size() || end_of(box, d) != next.start[d]) {
        return false;
    }
    for (std::size_t later = d + 1; later < box.start.size(); ++later) {
        if (box.start[later] != next.start[later] || box.count[later] != next.count[later]) {
            return false;
        }
    }
    box.count[d] += next.count[d];
    return true;
}

}  // namespace

Memory Piece::in_file_order() const {
    return map ? picked(memory, {map, &map->picks()}, cell_bytes()) : memory;
}

Memory Piece::memory_of(const Box& box) const {
    Box indices{box.start, Region{box, region.pattern}.counts()};
    for (std::size_t d = 0; d < box.start.size(); ++d) {
        indices.start[d] = (box.start[d] - region.box.start[d]) / region.stride(d);
    }
    return window(memory, whole(region.counts()), indices, cell_bytes());
}

std::size_t checked_size(const Extent& extent, const Selection& selection) {
    return selected(extent, selection).size;
}

Box checked_box(const Extent& extent, const Box& box) {
    if (fits(box, extent.variable.shape)) {
        return box;
    }
    checked_size(extent, box);
    return in_all_dimensions(extent, box).first;
}

std::optional<Piece> checked_piece(std::size_t number, const Extent& extent, const Selection& selection,
                                   const AnyView& values, Direction direction) {
    const AnyVariable& variable = extent.variable;
    auto [region, size] = selected(extent, selection);
    if (values.type() != variable.type) {
        fail(ErrorCode::invalid_argument, "the buffer has the type {}, but \"{}\" has {}",
             to_string(values.type()), variable.name, to_string(variable.type));
    }
    const bool fits = selection.map ? values.size() >= size : values.size() == size;
    Memory memory;
    std::optional<OnDevice> device;
    try {
        memory = values.memory();
        device = fits ? whereabouts(values) : std::nullopt;
        if (direction == Direction::read && device) {
            fail(ErrorCode::unsupported, "it is device memory, and slabio reads only into host memory");
        }
        if (direction == Direction::read && !values.writable() && values.size() > 0) {
            fail(ErrorCode::invalid_argument, "it is const, so nothing can be read into it");
        }
    } catch (const Error&) {
        throw current_error("the buffer for " + title_of(selection, variable));
    }
    if (!fits) {
        fail(ErrorCode::invalid_argument, "the buffer's size is {}, but {} has {} {}", values.size(),
             title_of(selection, variable), size, selection.map ? "elements" : "cells");
    }
    if (!region) {
        return std::nullopt;
    }
    Piece piece{number,        std::move(*region), slice(std::move(memory), 0, size * size_of(variable.type)),
                variable.type, selection.map,      device};
    if (piece.map && direction == Direction::write) {
        try {
            piece.map->check_no_repeats();
        } catch (const Error&) {
            throw current_error(title_of(selection, variable));
        }
    }
    return piece;
}

void PieceList::add(const Piece& piece, bool stays_apart) {
    Piece* last = pieces_.empty() ? nullptr : &pieces_.back();
    if (stays_apart || last == nullptr || last->variable != piece.variable || last->type != piece.type ||
        last->device != piece.device || !last->region.is_box() || !piece.region.is_box() ||
        !extend(last->region.box, piece.region.box)) {
        close_last();
        pieces_.push_back(piece);
    }
    last_memory_.add(piece.memory);
}

void PieceList::close_last() {
    if (!pieces_.empty()) {
        pieces_.back().memory = last_memory_.finish();
    }
}

std::vector<Piece> PieceList::finish() {
    close_last();
    return std::exchange(pieces_, {});
}

}  // namespace slabio::detail
