#pragma once

// The writer's calls, as `Writer` describes them. With a `fault`, a call joins the other ranks only to make
// all of them throw it.

#include <optional>
#include <vector>

#include "writer/session.hpp"

namespace slabio::detail {

// puts.cpp
void put_values(Session& session, const AnyVariable& variable, const Selection& selection,
                const AnyView& values);
AnySpan lend_span(Session& session, const AnyVariable& variable, Selection selection);
void put_span(Session& session, AnySpan& span);
void put_batch(Session& session, const Batch& batch, const Error* fault = nullptr);
/// Of a piece that lies in a planned `block`, it stores only what the file lacks.
void store_lacking(DataPath& path, const Piece& piece, const std::optional<Plan::Block>& block);
/// Runs `store`, and then makes the checkpoints that fall on the piece. Throws if this rank has failed.
void count_put(Session& session, const Piece& piece, const std::function<void()>& store);

// plan.cpp
std::vector<Box> plan_boxes(Session& session, const AnyVariable& variable, const std::vector<Box>& boxes,
                            const Error* fault = nullptr);

// reduced_put.cpp
void put_reduction(Session& session, const AnyVariable& variable, const Box& box, const AnyView& values,
                   const AnyOperation& op, std::optional<MPI_Comm> group, const Error* fault = nullptr);

// define.cpp
void define_schema(Session& session, const Schema& schema, const Error* fault = nullptr);
/// At opening. If it is refused, the file is closed again.
void define_or_close(Session& session, const Schema& schema);
/// At opening: gives the variables that are rounded the attributes that say so, unless they have them.
void declare_roundings(Session& session);
/// Never communicates. The variable that holds some of those has one cell, which must not count as missing.
void write_quantization_variable(Session& session);
/// Of a group, if there is no `variable`.
void set_attribute(Session& session, const AnyVariable* variable, const std::string& group,
                   const std::string& name, const AttributeValue& value);

// strings.cpp
void put_string_rows(Session& session, const StringVariable& variable, std::span<const std::string> values,
                     std::size_t first, const Error* fault = nullptr);

// growth.cpp
/// Collective: gives the axes from `first_axis` on the lengths that they start with, and fills what is to be
/// filled first of these variables.
void start_parts(Session& session, std::size_t first_axis, const std::vector<std::size_t>& variables);
/// The same for all that is there at opening.
void start_file(Session& session);
std::size_t append_rows(Session& session, const Dimension& dimension, std::size_t mine,
                        const Error* fault = nullptr);
/// Collective. The ranks' flags also tell whether a step's end is to be saved now.
Flags join_to_grow(Session& session, Flags intent);
/// Collective.
void lengthen(Session& session, std::size_t axis, std::size_t length);

// steps.cpp
/// Collective, after `join_to_grow`, which gave `all`.
void add_steps(Session& session, Flags all, std::size_t count);
std::size_t add_step(Session& session);
void end_current_step(Session& session);
/// Never communicates. After a fence: the steps that have ended, also by having all their cells.
std::size_t ended_steps(Session& session);
/// Collective, like `add_steps`. Ends the current step if it has all its cells.
void end_step_if_whole(Session& session, Flags all);
/// For a writer with one rank, which needs no collective call to know that.
void end_step_if_last(Session& session, const Piece& piece);
/// Collective, after a fence: takes the steps and rows beyond the present lengths out of the file, durably.
void cut_off_rest(Session& session);
void rewind_steps(Session& session, std::size_t step, const Error* fault = nullptr);

// moving.cpp
/// Collective, after a fence: has a classic file written anew with the `additions`, and gives the session a
/// new engine for that. `take_in` is to bring the tables up to date.
void move_file(Session& session, const Blueprint& additions, const std::function<void()>& take_in);

// read_back.cpp

/// Its cells are written. Never waits for another rank's program.
void read_piece(Session& session, const Piece& piece);
/// Of the whole variable, if there is no box.
std::vector<Box> missing_cells(Session& session, const AnyVariable& variable, const std::optional<Box>& box);
std::size_t selection_size(Session& session, const AnyVariable& variable, const Selection& selection);
void get_values(Session& session, const AnyVariable& variable, const Selection& selection,
                const AnyView& values, Missing missing);

// close.cpp
/// Unless the program has `called` for it on all ranks, its work may be unfinished, and no hole is filled.
CloseReport close_writer(Session& session, bool called = true);
enum class Ending {
    called,     ///< by the program, on all ranks
    uncalled,   ///< but the program may have done all that it meant to
    broken_up,  ///< by an exception, or by ranks in different calls
    pause,      ///< the file is about to be opened again
};
/// Collective, after a fence. The journal and the locks stay.
CloseReport seal_file(Session& session, Ending ending);
/// That, and then they go.
void close_file(Session& session, Ending ending);

}  // namespace slabio::detail
