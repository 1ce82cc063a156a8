// plan: which of a rank's boxes the file lacks, and the schedule of checkpoints among their puts.
#include "geometry/sweep.hpp"
#include "geometry/triangle.hpp"
#include "schema/fill_cells.hpp"
#include "writer/calls.hpp"

namespace slabio::detail {
namespace {

/// Collective.
void reschedule(Session& session) {
    Engine& engine = session.engine();
    const SyncMode mode = session.settings.sync.mode;
    if (mode == SyncMode::off) {
        return;
    }
    const bool alone = mode == SyncMode::independent || (engine.note && engine.note->another_will_wait());
    const std::size_t min_blocks = session.comm.allreduce(alone ? 0 : engine.plan.blocks_left(), MPI_MIN);
    const std::size_t most_bytes = session.comm.allreduce(engine.plan.buffered_bytes_left(), MPI_MAX);
    engine.scheduler.start(engine.plan.blocks_left(), min_blocks, most_bytes);
}

/// Collective. Saves what came before. An independent checkpoint of a planned box then needs nothing of other
/// ranks, since the box's step is in the journal.
void start_afresh(Session& session) {
    Engine& engine = session.engine();
    const Flags all = engine.sync_points.join(wants_plan);
    if (has(all, has_waiting)) {
        engine.checkpointer.exchange();
    }
    if (session.settings.sync.mode != SyncMode::off) {
        if (has(all, has_unsaved)) {
            engine.checkpointer.start();
        }
        if (has(all, has_unsaved | is_committing)) {
            engine.checkpointer.finish(false);
        }
    }
    engine.checkpointer.next_epoch();
}

/// The cells of a box that another program has left at the fill value. Never communicates.
std::vector<Box> left_at_fill(Session& session, std::size_t number, const Coverage& adopted, const Box& box) {
    const OpenVariable& variable = (*session.variables)[number];
    const std::optional<Bytes> mark =
        unwritten_mark_of(*session.variables->tracker().schema().find_variable(variable.name),
                          session.opening.own_fills[number]);
    if (!mark || box.cells() == 0 || !adopted.may_overlap(box)) {
        return {};
    }
    DataPath& path = session.engine().path;
    path.order.before_reading();
    std::vector<Box> left;
    Bytes values;
    const auto look_at = [&](const Box& slab) {
        values.resize(slab.cells() * size_of(variable.type));
        path.get({number, {slab}, memory_at(values.data(), values.size()), variable.type});
        std::ranges::move(not_covered_by(slab, cells_without(*mark, slab, values)), std::back_inserter(left));
    };
    for (const Box& part : adopted.covered(box)) {
        for (const Box& kept : path.recorder.known(number).covered(part)) {  // A rewind takes cells away.
            for_each_slab(kept, tile_bytes_limit / size_of(variable.type), look_at);
        }
    }
    return left;
}

}  // namespace

std::vector<Box> plan_boxes(Session& session, const AnyVariable& variable, const std::vector<Box>& boxes,
                            const Error* fault) {
    start_afresh(session);
    Engine& engine = session.engine();
    const VariableTable& variables = *session.variables;
    const Recorder& recorder = engine.path.recorder;

    const Bytes roots_name =
        session.comm.broadcast({bytes_of(variable.name).begin(), bytes_of(variable.name).end()});
    std::size_t number = 0;
    Coverage adopted;
    std::vector<std::size_t> gappy;  // the numbers of the boxes that the file may lack cells of
    session.comm.all_or_none([&] {
        throw_if_any(fault);
        number = variables.number_of(variable);
        if (text_of(roots_name) != variable.name) {
            fail(ErrorCode::usage, R"(plans "{}" while rank 0 plans "{}")", variable.name,
                 text_of(roots_name));
        }
        const Extent extent = variables.extent_of(number);
        if (number < session.opening.adopted.size()) {
            adopted = Coverage(session.opening.adopted[number]);
        }
        for (std::size_t i = 0; i < boxes.size(); ++i) {
            if (const Box box = checked_box(extent, boxes[i]);
                !recorder.known(number).surely_covers(box) || !adopted.empty()) {
                gappy.push_back(i);
            }
        }
    });

    std::vector<Box> lacking;
    session.coordinator.agree_on([&] {
        const Extent extent = variables.extent_of(number);
        lacking.reserve(gappy.size());
        for (const std::size_t i : gappy) {
            const Box box = checked_box(extent, boxes[i]);
            Plan::Block block{recorder.known(number).uncovered(box), 0};
            if (!adopted.empty()) {
                std::ranges::move(left_at_fill(session, number, adopted, box),
                                  std::back_inserter(block.missing));
            }
            bool wanted = false;
            for (const Box& part : block.missing) {
                wanted = wanted || cells_in(variables[number].triangle, part) > 0;
                block.buffered_bytes += engine.path.router->buffered_bytes(number, part);
            }
            if (wanted) {
                engine.plan.add(number, box, std::move(block));
                lacking.push_back(boxes[i]);
            }
        }
    });
    reschedule(session);
    return lacking;
}

}  // namespace slabio::detail
