// put, span and put_all.
#include "writer/calls.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t own_record_bytes = 256 * kibibyte;

void put_piece(Session& session, const std::optional<Piece>& piece) {
    Engine& engine = session.engine();
    if (!piece) {
        session.coordinator.attempt_or_throw([&] { engine.path.pipeline.rethrow_failure(); });
        return;
    }
    count_put(session, *piece, [&] {
        session.coordinator.attempt(
            [&] { store_lacking(engine.path, *piece, engine.plan.find(piece->variable, piece->region)); });
    });
}

/// A batch's pieces, without the cells of planned boxes that the file has.
struct CheckedBatch {
    CheckedBatch() = default;
    CheckedBatch(const Batch& batch, const VariableTable& variables, const Plan& plan, Gpus& gpus) {
        PieceList list;
        // Joined boxes share a record. Large ones gain little by that, and steps keep their own statistics.
        const auto add = [&](const Piece& piece) {
            list.add(piece, piece.memory.bytes >= own_record_bytes ||
                                (variables[piece.variable].has_steps && list.last() != nullptr &&
                                 list.last()->region.box.start[0] != piece.region.box.start[0]));
        };
        for (const auto& [variable, selection, values] : batch.items()) {
            const auto piece = variables.piece_of(variable, selection, values, gpus);
            if (const auto block = piece ? plan.find(piece->variable, piece->region) : std::nullopt) {
                for (const Box& part : block->missing) {
                    add(piece->part(part));
                }
                planned.emplace_back(piece->variable, piece->region.box);
            } else if (piece) {
                add(*piece);
            }
        }
        pieces = list.finish();
    }

    std::vector<Piece> pieces;
    std::vector<std::pair<std::size_t, Box>> planned;
};

/// Collective. Planned boxes in a batch pass the schedule's stops without making them. So no rank makes those
/// later, and one checkpoint stands in for them.
void catch_up_with_schedule(Session& session) {
    Engine& engine = session.engine();
    CheckpointScheduler& scheduler = engine.scheduler;
    scheduler.note_stops_made(session.comm.allreduce(scheduler.collective_stops_reached(), MPI_MAX));
    if (!scheduler.note_furthest(session.comm.allreduce(scheduler.checkpoints_reached(), MPI_MAX))) {
        return;
    }
    engine.checkpointer.start();
    const bool waits = session.settings.sync.background == Background::off || scheduler.is_at_end();
    if (has(session.coordinator.agree(flag_if(waits, waits_for_disk)), waits_for_disk)) {
        engine.checkpointer.finish(false);
    }
}

/// Collective. A batch has been through other ranks, so its checkpoint by the clock is one of all.
void save_if_overdue(Session& session) {
    Engine& engine = session.engine();
    const bool is_overdue = engine.scheduler.is_overdue(Coordinator::Clock::now()) &&
                            engine.path.recorder.has_unsaved(UINT64_MAX);
    if (has(session.coordinator.agree(flag_if(is_overdue, is_time_to_save)), is_time_to_save)) {
        engine.checkpointer.start();
        if (session.settings.sync.background == Background::off) {
            engine.checkpointer.finish(false);
        }
    }
}

}  // namespace

std::unique_ptr<Loan>& Loan::in(AnySpan& span) {
    return span.loan_;
}

void store_lacking(DataPath& path, const Piece& piece, const std::optional<Plan::Block>& block) {
    if (!block) {
        path.put(piece);
        return;
    }
    for (const Box& part : block->missing) {
        if (overlap(part, piece.region.box)) {
            path.put(piece.part(intersection(part, piece.region.box)));
        }
    }
}

void count_put(Session& session, const Piece& piece, const std::function<void()>& store) {
    Engine& engine = session.engine();
    Coordinator& coordinator = session.coordinator;
    const bool is_planned = engine.plan.find(piece.variable, piece.region).has_value();
    if (is_planned) {
        engine.sync_points.note_block_done();
    }
    coordinator.attempt([&] { engine.path.pipeline.rethrow_failure(); });
    store();
    coordinator.throw_if_failed();
    if (is_planned) {
        engine.plan.take(piece.variable, piece.region.box);
        engine.sync_points.after_planned_put();
    }
    if (engine.scheduler.is_overdue(Coordinator::Clock::now())) {
        coordinator.attempt_or_throw(
            [&] { engine.checkpointer.save_alone(session.settings.sync.background == Background::off); });
    }
}

void put_values(Session& session, const AnyVariable& variable, const Selection& selection,
                const AnyView& values) {
    put_piece(session, session.checked([&] {
        return session.variables->piece_of(variable, selection, values,
                                           session.engine().path.scan_tools.gpus);
    }));
}

AnySpan lend_span(Session& session, const AnyVariable& variable, Selection selection) {
    const std::size_t size = session.checked([&] { return selection_size(session, variable, selection); });
    // It stays with its step, though another be the current one when it comes back.
    if (const Extent extent = session.variables->extent_of(session.variables->number_of(variable));
        extent.has_steps && !selection.step &&
        (selection.map || selection.box.start.size() < variable.shape.size())) {
        selection.step = extent.step;
    }
    const std::size_t bytes = size * size_of(variable.type);
    DataPath& path = session.engine().path;
    SharedBytes memory;
    session.coordinator.attempt_or_throw([&] {
        path.pipeline.rethrow_failure();
        memory = path.router->lend(bytes);
    });
    AnySpan span;
    Loan::in(span) = session.checked([&] {
        return std::make_unique<Loan>(
            Loan{variable, selection, size, memory ? memory : aligned_bytes(bytes)});
    });
    return span;
}

void put_span(Session& session, AnySpan& span) {
    std::optional<Piece> piece = session.checked([&] {
        const Loan* loan = Loan::in(span).get();
        if (loan == nullptr) {
            fail(ErrorCode::usage, "the span was put already, or moved from");
        }
        return session.variables->piece_of(loan->variable, loan->selection,
                                           AnyView(loan->variable.type, span.data(), span.size()),
                                           session.engine().path.scan_tools.gpus);
    });
    const std::unique_ptr<Loan> taken = std::move(Loan::in(span));
    if (piece && piece->type == taken->variable.type && !(*session.variables)[piece->variable].rounding &&
        session.engine().path.router->buffer().has_lent(taken->memory.get())) {
        piece->loan = taken->memory;
    }
    put_piece(session, piece);
}

void put_batch(Session& session, const Batch& batch, const Error* fault) {
    Engine& engine = session.engine();
    const Flags all = engine.sync_points.join(wants_put_all);
    CheckedBatch checked;
    session.comm.all_or_none([&] {
        throw_if_any(fault);
        checked = {batch, *session.variables, engine.plan, engine.path.scan_tools.gpus};
    });

    // A collective call orders what came before it against its batch, and that against what follows.
    engine.checkpointer.end_epoch(has(all, has_waiting));
    session.coordinator.attempt([&] {
        for (const auto& [variable, box] : checked.planned) {
            if (engine.plan.take(variable, box)) {
                engine.sync_points.skip_block();
            }
        }
    });
    engine.path.put_all(checked.pieces);
    engine.checkpointer.next_epoch();
    if (engine.scheduler.has_started()) {
        catch_up_with_schedule(session);
    }
    save_if_overdue(session);
}

}  // namespace slabio::detail
