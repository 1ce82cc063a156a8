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
    end_step_if_last(session, *piece);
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
                for (const Box& part : *block) {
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

/// Whether a scheduled checkpoint is durable when its put returns.
bool waits_at_stop(Session& session) {
    return session.settings.sync.background == Background::off || session.engine().schedule.is_at_end();
}

/// This rank's part in a scheduled checkpoint. The owners of what it has sent save that once the collective
/// sync is complete, or else when it asks them to.
void make_stop(Session& session, const Stop& stop) {
    DataPath& path = session.engine().path;
    path.send_all(!stop.is_collective && !path.outbox.keeps_copies());
    if (stop.is_collective) {
        path.post_sync();
    }
    if (path.seat.is_committer() || path.outbox.keeps_copies()) {
        path.timer.request(DataPath::Clock::now());
    }
    path.advance();
    if (waits_at_stop(session)) {
        if (!path.outbox.keeps_copies()) {  // What the others send meanwhile completes tiles, which then need
                                            // not be logged.
            path.linger([&] { return path.outbox.has_delivered() && path.syncs.are_complete(); });
        }
        session.coordinator.throw_if_failed();
        path.save_and_wait();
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
    for (const Box& part : *block) {
        if (overlap(part, piece.region.box)) {
            path.put(piece.part(intersection(part, piece.region.box)));
        }
    }
}

void count_put(Session& session, const Piece& piece, const std::function<void()>& store) {
    Engine& engine = session.engine();
    Coordinator& coordinator = session.coordinator;
    coordinator.attempt([&] { engine.path.pipeline.rethrow_failure(); });
    store();
    coordinator.throw_if_failed();
    if (piece.region.is_box() && engine.plan.blocks_left() > 0 &&
        engine.plan.take(piece.variable, piece.region.box)) {
        if (const std::optional<Stop> stop = engine.schedule.count_block()) {
            coordinator.attempt_or_throw([&] { make_stop(session, *stop); });
        }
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
        memory = path.lend(bytes);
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
        session.engine().path.has_lent(taken->memory.get())) {
        piece->loan = taken->memory;
    }
    put_piece(session, piece);
}

void put_batch(Session& session, const Batch& batch, const Error* fault) {
    Engine& engine = session.engine();
    // A collective call orders what came before it against its batch, and that against what follows.
    const Flags joined = join_to_grow(session, wants_put_all);
    CheckedBatch checked;
    session.comm.all_or_none([&] {
        throw_if_any(fault);
        checked = {batch, *session.variables, engine.plan, engine.path.scan_tools.gpus};
    });

    constexpr Flags has_stop = first_free_flag;
    constexpr Flags waits = first_free_flag << 1U;
    Flags own = 0;
    session.coordinator.attempt([&] {
        for (const auto& [variable, box] : checked.planned) {
            if (const auto stop =
                    engine.plan.take(variable, box) ? engine.schedule.count_block() : std::nullopt) {
                own |= has_stop | flag_if(waits_at_stop(session), waits);
                stop->is_collective ? engine.path.post_sync() : void();
            }
        }
        std::ranges::for_each(checked.pieces, [&](const Piece& piece) { engine.path.put(piece); });
    });
    engine.checkpointer.fence();
    end_step_if_whole(session, joined);

    // One checkpoint of all ranks stands in for the stops that any has passed.
    if (const Flags all = engine.has_planned ? session.coordinator.agree(own) : 0; has(all, has_stop)) {
        engine.checkpointer.start();
        if (has(all, waits)) {
            engine.checkpointer.finish();
        }
    }
}

}  // namespace slabio::detail
