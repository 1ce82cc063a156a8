// How dimensions grow: at opening, and by append.
#include <numeric>

#include "formats/limits.hpp"
#include "schema/names.hpp"
#include "writer/calls.hpp"

namespace slabio::detail {
namespace {

/// Collective. Fills the cells that were not put, in those of the variables that ask for it before any data
/// and whose room other programs see already.
void fill_first(Session& session, const std::vector<std::size_t>& numbers) {
    Engine& engine = session.engine();
    engine.checkpointer.fill([&](const Checkpointer::FillBox& fill) {
        for (const std::size_t number : numbers) {
            const OpenVariable& variable = (*session.variables)[number];
            const Box shown =
                variable.axis
                    ? steps_of(variable.shape, 0,
                               std::min(variable.shape[0], engine.path.space.axes()[*variable.axis].shown))
                    : whole(variable.shape);
            if (variable.fill == Fill::first && engine.path.space.form(number).is_early &&
                shown.cells() > 0) {
                fill(number, shown);
            }
        }
    });
}

/// Collective. Puts the values that a killed run has only logged, and has the file show all that it has
/// saved.
void finish_inherited_writes(Session& session) {
    Engine& engine = session.engine();
    session.coordinator.attempt([&] {
        if (session.comm.is_root() && session.root.logged) {
            session.root.logged->for_each_parcel(*session.root.index,
                                                 [&](const Record& record, const std::byte* values) {
                                                     engine.path.put_again(record, values);
                                                 });
        }
    });
    engine.checkpointer.fence();
    engine.masks.forget_puts();
    engine.path.cache.fill_as_it_writes(false);
    session.root.logged.reset();
}

void check_can_grow(const VariableTable& variables, const VariableTable::Axis& axis, std::size_t added) {
    bool fits = added <= (axis.counts_steps ? most_steps : INT64_MAX / 2) && axis.length <= INT64_MAX / 2;
    for (std::size_t i = 0; fits && i < axis.variables.size(); ++i) {
        const OpenVariable& variable = variables[axis.variables[i]];
        const std::size_t row_bytes =
            std::max<std::size_t>(without_first(variable.shape).cells(), 1) * size_of(variable.type);
        fits = axis.length + added < INT64_MAX / 2 / row_bytes &&
               chunk_count(steps_of(variable.shape, 0, added).count, variable.chunks) <= most_chunks;
    }
    if (!fits) {
        fail(ErrorCode::invalid_argument, "{} cannot grow by {}: that is beyond the limits of a file",
             dimension_title(axis.name), added);
    }
}

}  // namespace

Flags join_to_grow(Session& session, Flags intent) {
    Engine& engine = session.engine();
    const bool is_time =
        session.comm.is_root() && engine.path.timer.is_time_for_step_checkpoint(DataPath::Clock::now());
    return engine.sync_points.join(intent | flag_if(is_time, is_time_to_save));
}

void lengthen(Session& session, std::size_t axis, std::size_t length) {
    session.engine().path.space.grow(axis, length);
    session.variables->set_length(axis, length);
    session.coordinator.agree();
}

void start_parts(Session& session, std::size_t first_axis, const std::vector<std::size_t>& variables) {
    const auto& axes = session.variables->axes();
    for (std::size_t axis = first_axis; axis < axes.size(); ++axis) {
        session.engine().path.space.grow(axis, axes[axis].length);
    }
    fill_first(session, variables);
}

void start_file(Session& session) {
    Engine& engine = session.engine();
    const Opening& opening = session.opening;
    if (const std::optional<std::size_t>& axis = session.variables->steps_axis()) {
        engine.path.space.grow(*axis, opening.reached_steps);
    }
    if (opening.was_killed) {
        finish_inherited_writes(session);
    }
    std::vector<std::size_t> all(session.variables->size());
    std::iota(all.begin(), all.end(), std::size_t{0});
    start_parts(session, 0, all);
    if (opening.was_killed || engine.checkpointer.has_news(session.variables->steps())) {
        engine.checkpointer.make(session.variables->steps(), true);
    }
}

std::size_t append_rows(Session& session, const Dimension& dimension, std::size_t mine, const Error* fault) {
    const Flags all = join_to_grow(session, wants_append);
    const Communicator& comm = session.comm;
    const VariableTable& variables = *session.variables;
    std::size_t axis = 0;
    comm.agree_on_claim(comm.rank(), [&] {
        throw_if_any(fault);
        const std::optional<std::size_t> found = variables.axis_of(dimension.name);
        if (!found) {
            fail(ErrorCode::invalid_argument, "{} has a fixed length", dimension_title(dimension.name));
        }
        axis = *found;
        if (mine > INT64_MAX / static_cast<std::size_t>(comm.size())) {
            fail(ErrorCode::invalid_argument, "cannot append {} to {}", static_cast<std::int64_t>(mine),
                 dimension_title(dimension.name));
        }
        return Communicator::Claim{"appends to " + dimension_title(variables.axes()[axis].name)};
    });
    const std::size_t length = variables.axes()[axis].length;
    const std::size_t added = comm.allreduce(mine, MPI_SUM);
    const std::size_t first = length + comm.sum_before(mine);
    check_can_grow(variables, variables.axes()[axis], added);

    if (axis == variables.steps_axis() && added > 0) {
        add_steps(session, all, added);
        return first;
    }
    lengthen(session, axis, length + added);
    if (DataPath& path = session.engine().path;
        comm.is_root() && added > 0 && !variables.axes()[axis].variables.empty()) {
        path.space.note_appended({variables.axes()[axis].variables[0], length + added});
        path.timer.note_unsaved(DataPath::Clock::now());
    }
    return first;
}

}  // namespace slabio::detail
