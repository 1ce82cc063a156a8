#pragma once

// Random programs, as plain data. A seed gives a file's variables, and each of the runs that write the file
// gets a list of calls. That list has the calls of all ranks in one order. Ranks never race for a cell, so
// applying the list to a plain array (model.hpp) tells what the file must hold.

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <slabio/slabio.hpp>

namespace slabio::test {

/// Stands for a value of any type (values.hpp). Those that are put are positive.
using Code = std::int16_t;
inline constexpr Code fill_code = -2;
inline constexpr Code missing_code = INT16_MIN;
inline constexpr Code garbage_code = INT16_MIN + 1;

/// What a variable's first dimension is.
enum Axis : std::size_t { fixed_axis, step_axis, row_axis, other_row_axis };
inline constexpr std::array<const char*, 4> axis_names{"", "time", "particles", "events"};

struct Field {
    std::string name{};
    Type type = Type::float32;
    Axis axis = fixed_axis;
    Shape inner{};  ///< its fixed dimensions
    Shape chunks{};
    Codec codec = Codec::none;
    bool has_fill = false;
    bool masked = false;
    bool packed = false;  ///< by `scale_factor` and `add_offset`
};

/// How far a file has grown.
struct Growth {
    std::size_t fields = 0;  ///< they are defined in order
    std::array<std::size_t, axis_names.size()> lengths{};
    std::size_t label = 0;  ///< the global attribute "label"; 0 if there is none

    [[nodiscard]] Shape shape_of(const Field& field) const;
};

/// What all runs on a file have in common.
struct Design {
    std::size_t seed = 0;
    bool is_cdf5 = false;
    std::vector<Field> fields{};
    std::size_t first_fields = 0;  ///< those that the file is created with

    /// Whether one of the first `count` fields has that axis.
    [[nodiscard]] bool has(Axis axis, std::size_t count) const;
};

/// Some cells of one field, and the values that one rank has for them.
struct Piece {
    enum class Step : std::uint8_t { in_box, by_at_step, current };
    /// Who takes part in a `put_reduced`: all ranks, all in reverse order, or every second one from `rank`
    /// on.
    enum class Group : std::uint8_t { all, reversed, alternate };

    std::size_t field = 0;
    std::size_t rank = 0;
    Box box{};       ///< of a map, it only tells the step
    Shape stride{};  ///< empty for a plain box
    std::shared_ptr<const std::vector<Run>> map{};
    bool keeps_map = false;  ///< or else the program drops the `IndexMap` as soon as it has passed it on
    Step step = Step::in_box;
    Group group = Group::all;
    bool is_reduced = false;
    bool is_converted = false;  ///< from doubles
    bool is_planned = false;
    std::size_t id = 0;  ///< unique in its run; it also seeds the values and their layout in memory
    std::size_t least = 1;
    std::size_t bits = 0;  ///< of the difference between a code and `least`

    [[nodiscard]] Code code_at(std::size_t cell) const {
        const std::uint64_t hash = (cell + id) * 0x9E3779B97F4A7C15U;
        return static_cast<Code>(
            least + (((hash ^ (hash >> 29U)) * 0xBF58476D1CE4E5B9U >> 40U) & ((1U << bits) - 1)));
    }
    /// The ranks that make its call.
    [[nodiscard]] std::vector<std::size_t> callers(std::size_t ranks) const;
};

struct Call {
    enum class Kind : std::uint8_t {
        open,
        put,
        put_reduced,
        span,
        put_span,
        drop_span,
        put_all,
        plan,
        get,
        barrier,
        checkpoint,
        next_step,
        append,
        rewind_to_step,
        define,
        attribute,
        close,
        destroy,  ///< the writer, without `close`
    };

    Kind kind = Kind::open;
    std::vector<Piece> pieces{};
    std::size_t number = 0;  ///< a field for `plan`, an axis, a step, a count of fields, or a label
    std::vector<std::size_t> shares{};  ///< each rank's, for `append`
};

/// What the caller chooses of a run.
struct Job {
    std::size_t number = 0;
    std::size_t ranks = 1;
    bool is_killed = false;
};

struct Program {
    Settings settings{};
    Mode mode = Mode::resume;
    std::size_t schema_fields = 0;  ///< in the schema that it opens the file with
    std::vector<Call> calls{};
    // In a job that is killed, the rank `victim` dies `delay` microseconds after it has come to a call.
    std::size_t victim = 0;
    std::size_t fatal_call = SIZE_MAX;
    std::size_t delay = 0;
    bool waits_to_die = false;  ///< or else it goes on meanwhile
};

Design draw_design(std::size_t seed, bool is_cdf5);
/// `start` has no fields if there is no file yet.
Program draw_program(const Design& design, const Job& job, const Growth& start);

std::string to_text(const Design& design);
std::string to_text(const Design& design, const Job& job, const Program& program);

inline constexpr auto no_cell = static_cast<std::size_t>(IndexMap::hole);

/// Visits the flat index in the field of each of the piece's elements, or `no_cell`.
template <class Visit>
void for_each_cell(const Field& field, const Piece& piece, Visit visit) {
    if (piece.map) {
        const std::size_t offset = field.axis == step_axis ? piece.box.start[0] * field.inner.cells() : 0;
        for (const Run& run : *piece.map) {
            for (std::size_t i = 0; i < run.length; ++i) {
                visit(run.start == no_cell ? no_cell : offset + run.start + i);
            }
        }
        return;
    }
    const Box& box = piece.box;
    const Shape shape = Growth().shape_of(field);  // The first length plays no part.
    const auto stride = [&](std::size_t d) { return piece.stride.empty() ? 1 : piece.stride[d]; };
    const std::size_t length = shape.empty() ? 1 : box.count[shape.size() - 1];
    const std::size_t distance = shape.empty() ? 1 : stride(shape.size() - 1);
    for (std::size_t done = 0, cells = box.cells(); done < cells; done += length) {
        std::size_t first = 0;
        for (std::size_t d = shape.size(), rest = done, scale = 1; d-- > 0;
             rest /= box.count[d], scale *= shape[d]) {
            first += (box.start[d] + rest % box.count[d] * stride(d)) * scale;
        }
        for (std::size_t i = 0; i < length; ++i) {
            visit(first + i * distance);
        }
    }
}

}  // namespace slabio::test
