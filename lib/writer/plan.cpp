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
    const SyncSettings& sync = session.settings.sync;
    if (sync.mode == SyncMode::off) {
        return;
    }
    const bool is_alone = sync.mode == SyncMode::independent;
    const std::size_t min_blocks = session.comm.allreduce(is_alone ? 0 : engine.plan.blocks_left(), MPI_MIN);
    engine.schedule = Schedule(checkpoint_schedule(engine.plan.blocks_left(), min_blocks, sync.checkpoints));
    engine.path.start_syncs(std::min(min_blocks, sync.checkpoints));
    engine.has_planned = true;

    // A rank's checkpoint covers what it has sent only if it logs that too, which costs little if it is
    // little.
    std::size_t bytes = 0;
    engine.plan.for_each([&](std::size_t variable, const Box& box) {
        bytes += box.cells() * size_of((*session.variables)[variable].type);
    });
    engine.path.outbox.keep_copies(is_alone || sync.background == Background::off ||
                                   (bytes <= tile_bytes_limit && engine.path.seat.is_committer()));
}

/// The cells of a box that another program has left at the fill value. Never communicates.
std::vector<Box> left_at_fill(Session& session, std::size_t number, const CellSet& adopted, const Box& box) {
    const OpenVariable& variable = (*session.variables)[number];
    const std::optional<Bytes> mark =
        unwritten_mark_of(*session.variables->tracker().schema().find_variable(variable.name),
                          session.opening.own_fills[number]);
    if (!mark || box.cells() == 0 || !adopted.may_overlap(box)) {
        return {};
    }
    DataPath& path = session.engine().path;
    std::vector<Box> left;
    Bytes values;
    const auto look_at = [&](const Box& slab) {
        values.resize(slab.cells() * size_of(variable.type));
        read_piece(session, {number, {slab}, memory_at(values.data(), values.size()), variable.type});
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
    Engine& engine = session.engine();
    engine.sync_points.join(wants_plan);
    const VariableTable& variables = *session.variables;
    const Recorder& recorder = engine.path.recorder;

    const Bytes roots_name =
        session.comm.broadcast({bytes_of(variable.name).begin(), bytes_of(variable.name).end()});
    std::size_t number = 0;
    CellSet adopted;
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
            adopted = CellSet(session.opening.adopted[number]);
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
            Plan::Block block = recorder.known(number).uncovered(box);
            if (!adopted.empty()) {
                std::ranges::move(left_at_fill(session, number, adopted, box), std::back_inserter(block));
            }
            bool wanted = false;
            for (const Box& part : block) {
                wanted = wanted || cells_in(variables[number].triangle, part) > 0;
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
