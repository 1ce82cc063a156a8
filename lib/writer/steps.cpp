// next_step, end_step and rewind_to_step: how steps begin, end, and are taken back.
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

/// Collective, after a fence. Ends all steps so far, and starts to save them if it is time.
void end_steps(Session& session, Flags all) {
    Checkpointer& checkpointer = session.engine().checkpointer;
    const std::size_t steps = checkpointer.ended_steps = session.variables->steps();
    checkpointer.finish_masks(false, has(all, has_planned_blocks));
    session.coordinator.attempt([&] {
        session.engine().path.cache.write_ended([&](std::size_t variable, const Box& tile) {
            return (*session.variables)[variable].has_steps && tile.count[0] == 1;
        });
    });
    if (session.settings.sync.mode != SyncMode::off && checkpointer.has_news(steps)) {
        if (has(all, is_time_to_save)) {
            checkpointer.write_all(steps);
        }
        checkpointer.count(steps);
    }
    if (has(all, is_time_to_save) && !checkpointer.has_started_all()) {
        checkpointer.start();
    }
}

/// Forgets the steps from `first` on, and gives the records that say so.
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

/// Collective. A chunk that an axis ends in may still have the values that were cut off.
void fill_last_chunks(Session& session) {
    Engine& engine = session.engine();
    engine.checkpointer.fill([&](const Checkpointer::FillBox& fill) {
        for (std::size_t number = 0; number < session.variables->size(); ++number) {
            const OpenVariable& variable = (*session.variables)[number];
            const StoredVariable& stored = engine.path.cache.variable(number);
            if (variable.axis && stored.is_filled && variable.shape.cells() > 0) {
                const std::size_t rows = variable.shape[0];
                const Box rest = steps_of(variable.shape, rows, round_up(rows, stored.form.chunk[0]) - rows);
                rest.cells() > 0 ? fill(number, rest) : void();
            }
        }
    });
}

}  // namespace

void add_steps(Session& session, Flags all, std::size_t count) {
    Engine& engine = session.engine();
    end_steps(session, all);
    if (has(all, is_time_to_save) && session.settings.sync.background != Background::on &&
        !engine.checkpointer.has_finished_all()) {
        engine.checkpointer.finish();
    }
    engine.path.timer.note_new_step();
    lengthen(session, session.variables->steps_axis().value(), session.variables->steps() + count);
    engine.cells_to_come = 0;
    for (const OpenVariable& variable : *session.variables) {
        // Only a collective call waits for the compression.
        engine.cells_to_come += !variable.has_steps   ? 0
                                : variable.compressed ? INT64_MAX / most_variables
                                                      : without_first(variable.shape).cells();
    }
}

std::size_t add_step(Session& session) {
    engine_with_steps(session);
    add_steps(session, join_to_grow(session, wants_step), 1);
    return session.variables->steps() - 1;
}

void end_current_step(Session& session) {
    Engine& engine = session.engine();
    end_steps(session, join_to_grow(session, wants_end_of_step));
    session.coordinator.attempt([&] { engine.path.pipeline.rethrow_failure(); });
    session.coordinator.agree();
}

// Rows may belong to a step, and only the program knows when it has them all.
std::size_t ended_steps(Session& session) {
    Engine& engine = session.engine();
    const VariableTable& variables = *session.variables;
    const std::size_t first = engine.checkpointer.ended_steps;
    const bool has_rows = std::ranges::any_of(session.opening.table, &RecordedVariable::is_growing);
    std::size_t end = has_rows || engine.path.repeats_steps ? first : variables.steps();
    // The last variable is the likeliest to lack cells.
    for (std::size_t number = variables.size(); number-- > 0 && end > first;) {
        if (variables[number].has_steps) {
            end = engine.path.recorder.known(number).end_of_whole_rows(variables[number].shape, first, end);
        }
    }
    return end;
}

void end_step_if_whole(Session& session, Flags all) {
    const std::size_t steps = session.variables->steps();
    if (has(all, is_time_to_save) && session.engine().checkpointer.ended_steps < steps &&
        ended_steps(session) == steps) {
        end_steps(session, all);
    }
}

void end_step_if_last(Session& session, const Piece& piece) {
    Engine& engine = session.engine();
    if (session.comm.size() > 1 || engine.cells_to_come == 0 ||
        !(*session.variables)[piece.variable].has_steps) {
        return;
    }
    engine.cells_to_come -= std::min(engine.cells_to_come, piece.region.cells());
    if (engine.cells_to_come == 0 && may_call_mpi() &&
        engine.path.timer.is_time_for_step_checkpoint(DataPath::Clock::now())) {
        end_step_if_whole(session, join_to_grow(session, wants_put_all));
    }
}

void cut_off_rest(Session& session) {
    Engine& engine = session.engine();
    Checkpointer& checkpointer = engine.checkpointer;
    const VariableTable& variables = *session.variables;
    bool has_rest = engine.begun_steps > variables.steps();
    for (std::size_t axis = 0; axis < variables.axes().size(); ++axis) {
        has_rest = has_rest || engine.path.space.axes()[axis].shown > variables.axes()[axis].length;
    }
    if (!has_rest) {
        return;
    }
    checkpointer.write_all(variables.steps(), true);
    checkpointer.count(checkpointer.ended_steps, revoke_steps(session, variables.steps()));
    checkpointer.start();
    checkpointer.finish(true);
    checkpointer.fence();
    engine.begun_steps = variables.steps();
    engine.path.inherited_steps = std::min(engine.path.inherited_steps, variables.steps());
    engine.has_rewound = true;
    fill_last_chunks(session);
}

void rewind_steps(Session& session, std::size_t step, const Error* fault) {
    Engine& engine = engine_with_steps(session);
    VariableTable& variables = *session.variables;
    const Communicator& comm = session.comm;
    const Flags all = engine.sync_points.join(wants_rewind);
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
    engine.begun_steps = std::max(engine.begun_steps, variables.steps());
    variables.set_length(variables.steps_axis().value(), step);
    engine.checkpointer.ended_steps = step;
    engine.cells_to_come = 0;
    engine.masks.rewind(step);
    cut_off_rest(session);
    end_steps(session, all | is_time_to_save);
    engine.checkpointer.finish(true);
}

}  // namespace slabio::detail
