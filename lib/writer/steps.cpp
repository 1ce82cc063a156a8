// next_step and rewind_to_step: how the unlimited dimension grows, and is taken back.
#include "writer/calls.hpp"

namespace slabio::detail {
namespace {

Engine& engine_with_steps(Session& session) {
    Engine& engine = session.engine();
    if (session.variables->unlimited() == nullptr) {
        fail(ErrorCode::usage, "there are no steps, since the schema has no unlimited dimension");
    }
    return engine;
}

/// Collective. Fills the cells that were not put, in those variables that ask for it before any data.
void fill_first(Session& session, std::size_t from_step, bool only_stepped) {
    if (session.settings.file.fill != Fill::first) {
        return;
    }
    const VariableTable& variables = *session.variables;
    DataPath& path = session.engine().path;
    path.fill([&](const DataPath::FillBox& fill) {
        for (std::size_t i = 0; i < variables.size(); ++i) {
            const OpenVariable& variable = variables[i];
            if (variable.fill == Fill::first && (variable.has_steps || !only_stepped)) {
                fill(i,
                     variable.has_steps ? steps_of(variable.shape, from_step, variables.steps() - from_step)
                                        : whole(variable.shape),
                     path.recorder.known(i));
            }
        }
    });
}

}  // namespace

void start_steps(Session& session) {
    Engine& engine = session.engine();
    FileSpace& space = engine.path.space;
    space.grow(session.variables->steps());
    const bool has_grown = space.has_changes();
    fill_first(session, 0, false);
    if (has_grown) {
        engine.checkpointer.start_for_metadata();
        engine.checkpointer.finish(true);
    }
}

// The new step's space is a patch of its own in the same checkpoint, and other programs see it only with the
// next one. So any rank can save its part of that step alone.
std::size_t add_step(Session& session) {
    Engine& engine = engine_with_steps(session);
    DataPath& path = engine.path;
    const bool is_time =
        session.comm.is_root() && engine.scheduler.is_time_for_step_checkpoint(Coordinator::Clock::now());
    const Flags all = engine.sync_points.join(wants_step | flag_if(is_time, is_time_to_save));
    if (has(all, has_waiting)) {
        engine.checkpointer.exchange();
    }
    const bool saves = has(all, is_time_to_save);
    const std::size_t step = session.variables->steps();
    const std::size_t finished_steps = path.space.steps();
    if (saves) {
        path.space.end_patch();
    }
    path.space.grow(step + 1);
    if (saves) {
        path.space.end_patch(true);
        engine.checkpointer.start_with_patches_so_far();
        path.commits.show(finished_steps);
        // A planned block's last checkpoint may rest on this one, and is durable when its put returns.
        if (session.settings.sync.background != Background::on || has(all, has_planned_blocks)) {
            engine.checkpointer.finish(false);
        }
    }
    session.variables->set_steps(step + 1);
    engine.checkpointer.next_epoch();
    fill_first(session, step, true);
    if (session.comm.is_root()) {
        path.recorder.note_steps(step + 1);
    }
    return step;
}

void rewind_steps(Session& session, std::size_t step) {
    Engine& engine = engine_with_steps(session);
    VariableTable& variables = *session.variables;
    const Communicator& comm = session.comm;
    engine.sync_points.join(wants_rewind);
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
    engine.checkpointer.exchange();
    engine.checkpointer.next_epoch();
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
    variables.set_steps(step);
}

}  // namespace slabio::detail
