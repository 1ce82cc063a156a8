// next_step, append and rewind_to_step: how dimensions grow, and how steps are taken back.
#include <numeric>

#include "formats/limits.hpp"
#include "schema/names.hpp"
#include "writer/calls.hpp"

namespace slabio::detail {
namespace {

Engine& engine_with_steps(Session& session) {
    Engine& engine = session.engine();
    if (!session.variables->steps_axis()) {
        fail(ErrorCode::usage, "there are no steps, since the schema has no unlimited dimension");
    }
    return engine;
}

/// Collective. Fills the cells that were not put, in those of the variables that ask for it before any data,
/// and there from a step or row on.
void fill_first(Session& session, const std::vector<std::size_t>& numbers, std::size_t first) {
    const VariableTable& variables = *session.variables;
    const auto asks = [&](std::size_t number) { return variables[number].fill == Fill::first; };
    if (std::ranges::none_of(numbers, asks)) {
        return;
    }
    DataPath& path = session.engine().path;
    path.fill([&](const DataPath::FillBox& fill) {
        for (const std::size_t number : numbers) {
            if (const Shape& shape = variables[number].shape; asks(number)) {
                fill(number, variables[number].axis ? steps_of(shape, first, shape[0] - first) : whole(shape),
                     path.recorder.known(number));
            }
        }
    });
}

/// Collective.
Flags join_to_grow(Session& session, Flags intent) {
    Engine& engine = session.engine();
    const bool is_time =
        session.comm.is_root() && engine.scheduler.is_time_for_step_checkpoint(Coordinator::Clock::now());
    return engine.sync_points.join(intent | flag_if(is_time, is_time_to_save));
}

/// Collective, once the space is there.
void use_new_length(Session& session, std::size_t axis, std::size_t length) {
    const VariableTable::Axis& grown = session.variables->axes()[axis];
    const std::size_t first = grown.length;
    session.variables->set_length(axis, length);
    session.engine().checkpointer.next_epoch();
    fill_first(session, grown.variables, first);
}

// The new steps' space is a patch of its own in the same checkpoint, and other programs see it only with the
// next one. So any rank can save its part of those steps alone.
void add_steps(Session& session, Flags all, std::size_t count) {
    Engine& engine = session.engine();
    DataPath& path = engine.path;
    engine.checkpointer.exchange_finished(has(all, has_waiting), false);
    const bool saves = has(all, is_time_to_save);
    const std::size_t axis = session.variables->steps_axis().value();
    const std::size_t steps = session.variables->steps() + count;
    const std::size_t finished_steps = path.space.steps();
    if (saves) {
        path.space.end_patch();
    }
    path.space.grow(axis, steps);
    if (saves) {
        path.space.end_patch(true);
        engine.checkpointer.start_with_patches_so_far();
        path.commits.show(finished_steps);
        // A planned block's last checkpoint may rest on this one, and is durable when its put returns.
        if (session.settings.sync.background != Background::on || has(all, has_planned_blocks)) {
            engine.checkpointer.finish(false);
        }
    }
    use_new_length(session, axis, steps);
    if (session.comm.is_root()) {
        path.recorder.note_steps(steps);
    }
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

void start_parts(Session& session, std::size_t first_axis, const std::vector<std::size_t>& variables) {
    const auto& axes = session.variables->axes();
    for (std::size_t axis = first_axis; axis < axes.size(); ++axis) {
        session.engine().path.space.grow(axis, axes[axis].length);
    }
    fill_first(session, variables, 0);
}

void start_file(Session& session) {
    Engine& engine = session.engine();
    std::vector<std::size_t> all(session.variables->size());
    std::iota(all.begin(), all.end(), std::size_t{0});
    start_parts(session, 0, all);
    if (engine.path.space.has_changes()) {
        engine.checkpointer.start_for_metadata();
        engine.checkpointer.finish(true);
    }
}

std::size_t add_step(Session& session) {
    engine_with_steps(session);
    add_steps(session, join_to_grow(session, wants_step), 1);
    return session.variables->steps() - 1;
}

std::size_t append_rows(Session& session, const Dimension& dimension, std::size_t mine, const Error* fault) {
    const Flags all = join_to_grow(session, wants_append);
    const Communicator& comm = session.comm;
    const VariableTable& variables = *session.variables;
    std::size_t axis = 0;
    comm.agree(comm.rank(), [&] {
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

    Engine& engine = session.engine();
    if (axis == variables.steps_axis() && added > 0) {
        add_steps(session, all, added);
        return first;
    }
    if (has(all, has_waiting)) {
        engine.checkpointer.exchange();
    }
    engine.path.space.grow(axis, length + added);
    use_new_length(session, axis, length + added);
    return first;
}

void rewind_steps(Session& session, std::size_t step, const Error* fault) {
    Engine& engine = engine_with_steps(session);
    VariableTable& variables = *session.variables;
    const Communicator& comm = session.comm;
    engine.sync_points.join(wants_rewind);
    comm.all_or_none([&] { throw_if_any(fault); });
    const std::size_t roots = comm.allreduce(comm.is_root() ? step : 0, MPI_SUM);
    comm.all_or_none([&] {
        if (step != roots) {
            fail(ErrorCode::usage, "rewinds to step {} while rank 0 rewinds to step {}", spoken_index(step),
                 spoken_index(roots));
        }
        if (step > variables.steps()) {
            fail(ErrorCode::invalid_argument, "cannot rewind to step {}: there are only {} steps",
                 spoken_index(step), variables.steps());
        }
    });
    engine.checkpointer.end_epoch(true);
    session.coordinator.attempt([&] {
        engine.path.recorder.revoke_steps(step, engine.path.space.steps());
        if (comm.is_root()) {
            engine.path.recorder.note_steps(step);
        }
        for (std::size_t i = 0; i < variables.size(); ++i) {
            if (variables[i].has_steps) {
                engine.plan.drop_from_step(i, step);
            }
        }
    });
    engine.checkpointer.start();
    engine.checkpointer.finish(true);
    engine.checkpointer.next_epoch();
    variables.set_length(variables.steps_axis().value(), step);
    engine.masks.rewind(step);
}

}  // namespace slabio::detail
