// A session's puts, and the plans that schedule checkpoints among them.
#include "geometry/triangle.hpp"
#include "support/fail.hpp"
#include "writer/session.hpp"

namespace slabio::detail {

namespace {

constexpr std::size_t own_record_bytes = 256 * kibibyte;

}  // namespace

Extent Session::extent_of(std::size_t number) const {
    return {variables_[number], opening_.table[number].has_steps,
            steps_ > 0 ? std::optional(steps_ - 1) : std::nullopt, "; all ranks add one with next_step()"};
}

std::optional<Piece> Session::piece_of(const AnyVariable& variable, const Selection& selection,
                                       const AnyView& values) const {
    const std::size_t number = number_of(variable);
    return checked_piece(number, extent_of(number), selection, values, Direction::write);
}

void Session::put(const AnyVariable& variable, const Selection& selection, const AnyView& values) {
    put_piece(checked([&] { return piece_of(variable, selection, values); }));
}

AnySpan Session::span(const AnyVariable& variable, Selection selection) {
    const std::size_t size = checked([&] { return checked_size(variable, selection); });
    // It stays with its step, though another be the current one when it comes back.
    if (const Extent extent = extent_of(number_of(variable));
        extent.has_steps && !selection.step &&
        (selection.map || selection.box.start.size() < variable.shape.size())) {
        selection.step = extent.step;
    }
    const std::size_t bytes = size * size_of(variable.type);
    std::shared_ptr<std::byte> memory;
    attempt([&] { memory = store_->lend(bytes); });
    if (failure_) {
        throw Error(*failure_);
    }
    AnySpan span;
    span.loan_ = checked([&] {
        return std::make_unique<Loan>(
            Loan{variable, selection, size, memory ? memory : aligned_bytes(bytes)});
    });
    return span;
}

void Session::put(AnySpan& span) {
    std::optional<Piece> piece = checked([&] {
        if (!span.loan_) {
            fail(ErrorCode::usage, "the span was put already, or moved from");
        }
        const AnyVariable& variable = span.loan_->variable;
        return piece_of(variable, span.loan_->selection, AnyView(variable.type, span.data(), span.size()));
    });
    const AnySpan taken = std::move(span);
    if (piece) {
        piece->is_lent = store_->router().has_lent(taken.data());
    }
    put_piece(piece);
}

void Session::put_piece(const std::optional<Piece>& piece) {
    if (piece) {
        attempt([&] { store_lacking(*piece, plan_.find(piece->variable, piece->region)); });
        count_put(*piece);
    } else if (failure_) {
        throw Error(*failure_);
    }
}

/// Of a piece that lies in a planned `block`, it stores only what the file lacks.
void Session::store_lacking(const Piece& piece, const Plan::Block* block) {
    if (block == nullptr) {
        store_->put(piece);
        return;
    }
    for (const Box& part : block->missing) {
        if (overlap(part, piece.region.box)) {
            store_->put(piece.part(intersection(part, piece.region.box)));
        }
    }
}

/// Throws if this rank has failed. Otherwise takes a planned piece off the plan, and makes its stop.
void Session::count_put(const Piece& piece) {
    std::optional<Stop::Kind> stop;
    attempt([&] {
        if (plan_.find(piece.variable, piece.region) != nullptr) {
            stop = plan_.advance(piece.variable, piece.region.box);
        }
        if (stop == Stop::Kind::independent) {
            store_->save_alone();
        }
    });
    if (failure_) {
        throw Error(*failure_);
    }
    if (stop && stop != Stop::Kind::independent) {
        attend(stop == Stop::Kind::exchange ? wants_exchange : wants_scheduled);
    }
}

void Session::put_all(const Batch& batch, const Error* fault) {
    check_open();
    const std::uint64_t all = attend(wants_put_all);
    std::vector<Piece> pieces;
    std::vector<std::pair<std::size_t, Box>> planned;
    comm_.all_or_none([&] {
        throw_if_any(fault);
        PieceList list;
        // Joined boxes share a record. Large ones gain little by that, and steps keep their own statistics.
        const auto add = [&](const Piece& piece) {
            list.add(piece, piece.memory.bytes >= own_record_bytes ||
                                (opening_.table[piece.variable].has_steps && list.last() != nullptr &&
                                 list.last()->region.box.start[0] != piece.region.box.start[0]));
        };
        for (const auto& [variable, selection, values] : batch.items()) {
            const auto piece = piece_of(variable, selection, values);
            if (const Plan::Block* block = piece ? plan_.find(piece->variable, piece->region) : nullptr) {
                for (const Box& part : block->missing) {
                    add(piece->part(part));
                }
                planned.emplace_back(piece->variable, piece->region.box);
            } else if (piece) {
                add(*piece);
            }
        }
        pieces = list.finish();
    });

    // A collective call orders what came before it against its batch, and that against what follows.
    if ((all & has_waiting) != 0) {
        deliver([&] { store_->exchange(); });
    }
    next_epoch();
    std::deque<BlockScanner> scanners;
    together([&] {
        scanners = store_->prepare(pieces);
        for (const auto& [variable, box] : planned) {
            plan_.advance(variable, box);
        }
    });
    deliver([&] { store_->put_all(pieces, scanners); });
    next_epoch();
    if (has_schedule_) {
        catch_up_with_schedule();
    }
}

std::vector<Box> Session::plan(const AnyVariable& variable, const std::vector<Box>& boxes,
                               const Error* fault) {
    check_open();
    if ((attend(wants_plan) & has_unsaved) != 0) {
        collective_checkpoint();  // A collective call orders what came before it against what follows.
    }
    next_epoch();

    const Bytes roots_name =
        comm_.broadcast({bytes_of(variable.name).begin(), bytes_of(variable.name).end()});
    std::size_t number = 0;
    // The boxes that the file may lack cells of: each one's number, and it with its step.
    std::vector<std::pair<std::size_t, Box>> gappy;
    comm_.all_or_none([&] {
        throw_if_any(fault);
        number = number_of(variable);
        if (text_of(roots_name) != variable.name) {
            fail(ErrorCode::usage, R"(plans "{}" while rank 0 plans "{}")", variable.name,
                 text_of(roots_name));
        }
        const Extent extent = extent_of(number);
        for (std::size_t i = 0; i < boxes.size(); ++i) {
            if (const Box box = checked_box(extent, boxes[i]);
                !store_->recorder().known(number).surely_covers(box)) {
                gappy.emplace_back(i, box);
            }
        }
    });

    std::vector<Box> lacking;
    together([&] {
        const Triangle triangle = store_->targets()[number].triangle;
        for (const auto& [i, box] : gappy) {
            Plan::Block block{store_->recorder().known(number).uncovered(box), 0};
            bool wanted = false;
            for (const Box& part : block.missing) {
                wanted = wanted || cells_in(triangle, part) > 0;
                block.buffered_bytes += store_->router().buffered_bytes(number, part);
            }
            if (wanted) {
                plan_.add(number, box, std::move(block));
                lacking.push_back(boxes[i]);
            }
        }
    });
    reschedule();
    return lacking;
}

void Session::reschedule() {
    const SyncMode mode = settings_.sync.mode;
    const std::size_t checkpoints = settings_.sync.checkpoints;
    if (mode == SyncMode::off) {
        return;
    }
    const bool alone = mode == SyncMode::independent || (note_ && note_->another_will_wait());
    const std::size_t min_blocks = comm_.allreduce(alone ? 0 : plan_.blocks_left(), MPI_MIN);
    const std::size_t most_bytes = comm_.allreduce(plan_.buffered_bytes_left(), MPI_MAX);
    plan_.follow(checkpoint_schedule(plan_.blocks_left(), min_blocks, checkpoints,
                                     buffer_loads(most_bytes, settings_.write.buffer, checkpoints)));
    has_schedule_ = true;
    checkpoints_passed_ = 0;
    publish_stops_left();
}

/// Collective. Planned boxes in a batch pass the schedule's stops without making them. So no rank makes
/// those later, and one checkpoint stands in for them.
void Session::catch_up_with_schedule() {
    plan_.collective_stops_made(comm_.allreduce(plan_.collective_stops_reached(), MPI_MAX));
    publish_stops_left();
    const std::size_t passed = comm_.allreduce(plan_.checkpoints_reached(), MPI_MAX);
    if (std::exchange(checkpoints_passed_, passed) < passed) {
        collective_checkpoint();
    }
}

void Session::publish_stops_left() {
    if (note_) {
        note_->set_will_wait(state_ == State::open && plan_.has_collective_stops_left());
    }
}

}  // namespace slabio::detail
