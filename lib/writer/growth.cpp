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

/// Collective.
Flags join_to_grow(Session& session, Flags intent) {
    Engine& engine = session.engine();
    const bool is_time =
        session.comm.is_root() && engine.path.timer.is_time_for_step_checkpoint(DataPath::Clock::now());
    return engine.sync_points.join(intent | flag_if(is_time, is_time_to_save));
}

/// Collective.
void lengthen(Session& session, std::size_t axis, std::size_t length) {
    session.engine().path.space.grow(axis, length);
    session.variables->set_length(axis, length);
    session.coordinator.agree();
}

void add_steps(Session& session, Flags all, std::size_t count) {
    Engine& engine = session.engine();
    Checkpointer& checkpointer = engine.checkpointer;
    const std::size_t finished = session.variables->steps();
    checkpointer.finish_masks(false, has(all, has_planned_blocks));
    const bool has_news = session.settings.sync.mode != SyncMode::off && checkpointer.has_news(finished);
    if (has_news && has(all, is_time_to_save)) {
        checkpointer.write_all(finished);
    }
    if (has_news) {
        checkpointer.count(finished);
    }
    if (has(all, is_time_to_save) && !checkpointer.has_started_all()) {
        checkpointer.start();
        if (session.settings.sync.background != Background::on) {
            checkpointer.finish();
        }
    }
    engine.path.timer.note_new_step();
    lengthen(session, session.variables->steps_axis().value(), finished + count);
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

std::vector<Record> revoke_steps(Session& session, std::size_t first) {
    DataPath& path = session.engine().path;
    const std::optional<std::size_t>& axis = session.variables->steps_axis();
    const std::size_t end = axis ? path.space.axes()[*axis].room : 0;
    std::vector<Record> revocations;
    for (const std::size_t number :
         end > first ? session.variables->axes()[*axis].variables : std::vector<std::size_t>()) {
        const Box box = steps_of((*session.variables)[number].shape, first, end - first);
        if (box.cells() > 0 && path.recorder.known(number).may_overlap(box)) {
            revocations.emplace_back(path.recorder.stamp(number)).box = box;
        }
    }
    if (!revocations.empty()) {
        path.recorder.drop_steps(first);
    }
    return revocations;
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
    for (std::size_t i = 0; i < variables.size(); ++i) {
        if (variables[i].has_steps) {
            engine.plan.drop_from_step(i, step);
        }
    }
    engine.checkpointer.write_all(step);
    engine.checkpointer.count(step, revoke_steps(session, step));
    engine.checkpointer.start();
    engine.checkpointer.finish(true);
    engine.checkpointer.fence();
    engine.has_rewound = true;
    variables.set_length(variables.steps_axis().value(), step);
    engine.masks.rewind(step);
}

}  // namespace slabio::detail
