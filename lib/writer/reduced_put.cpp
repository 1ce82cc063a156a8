// put_reduced: a group of ranks combines its partial blocks, and the group's first rank stores the result.
#include <algorithm>

#include "combine/combiner.hpp"
#include "combine/reduction.hpp"
#include "comm/butterfly.hpp"
#include "comm/mpi_call.hpp"
#include "comm/twin.hpp"
#include "geometry/boxes.hpp"
#include "writer/calls.hpp"

namespace slabio::detail {
namespace {

/// Waits until `partner` does the same for this rank, and comes to any sync point that holds it up.
void await_partner(Session& session, int partner) {
    PairHandshake& handshake = session.coordinator.handshake();
    Coordinator& coordinator = session.coordinator;
    const auto warn = [&](std::chrono::seconds waited) {
        session.warn(
            fmt::format("rank {} has waited {} s in put_reduced for rank {}, which should be in the same "
                        "call, with the same group",
                        session.comm.rank(), waited.count(), partner));
    };
    session.engine().path.pipeline.allow_mpi(true);
    session.engine().path.mail.pause(false);
    handshake.greet(partner);
    for (bool answered = false;; session.engine().sync_points.join(wants_reduced)) {
        coordinator.wait_until(
            [&] {
                return (answered = handshake.is_answered()) ||
                       handshake.summons() > coordinator.sync_points_passed();
            },
            warn);
        if (answered) {
            return;
        }
    }
}

/// Returns once all of the group are here.
void await_group(Session& session, MPI_Comm group) {
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(group, &rank);
    MPI_Comm_size(group, &size);
    std::vector<int> partners;
    for (const Hop& hop : butterfly(rank, size)) {
        // Both sides greet each time, so a hop there and back is two.
        partners.insert(partners.end(), hop.arrival == Hop::Arrival::result ? 2 : 1, hop.partner);
    }
    for (const int partner : session.checked([&] { return session.comm.ranks_of(group, partners); })) {
        await_partner(session, partner);
    }
}

/// Collective over `members`. Their rank 0 gets the result in the writer's buffer, and stores it.
void reduce_slab(Session& session, const Communicator& members, const Combiner& combiner, const Piece& piece,
                 const Box& slab) {
    Engine& engine = session.engine();
    Coordinator& coordinator = session.coordinator;
    Piece result{piece.variable, {slab}, {}, piece.type};
    SharedBytes room;
    if (members.is_root()) {
        coordinator.attempt([&] {
            const std::size_t bytes = slab.cells() * piece.cell_bytes();
            result.loan = engine.path.lend(bytes);
            room = result.loan ? result.loan : aligned_bytes(bytes);
            result.memory = memory_at(room.get(), bytes);
        });
    }
    {
        const auto exchanging = session.profile.phase(Activity::exchange);
        Status status(session.comm.rank());
        const Input input = Input{piece.memory, piece.device}.part(
            offset_in(piece.region.box, slab.start) * piece.cell_bytes(), slab.cells() * piece.cell_bytes());
        reduce_stretches(members, combiner, input, result.memory, 0, status);
        if (members.is_root() && !coordinator.failure()) {
            status.attempt([&] { session.variables->convert(result, engine.path.scan_tools.gpus); });
        }
        members.agree(coordinator.failure() && !status.failure() ? coordinator : status);
    }
    if (members.is_root()) {
        coordinator.attempt(
            [&] { store_lacking(engine.path, result, engine.plan.find(piece.variable, piece.region)); });
    }
}

}  // namespace

void put_reduction(Session& session, const AnyVariable& variable, const Box& box, const AnyView& values,
                   const AnyOperation& op, std::optional<MPI_Comm> group, const Error* fault) {
    const Communicator& comm = session.comm;
    session.checked([&] { check_usable(group.value_or(comm.handle())); });
    await_group(session, group.value_or(comm.handle()));
    DataPath& path = session.engine().path;
    const Communicator& members = group ? twin_of(*group) : comm;
    session.coordinator.attempt([&] { path.pipeline.rethrow_failure(); });
    members.agree(session.coordinator);

    std::optional<Piece> piece;
    std::optional<Combiner> combiner;
    members.agree_on_claim(comm.rank(), [&] {
        throw_if_any(fault);
        piece = session.variables->unconverted_piece_of(variable, box, values);
        combiner.emplace(op, variable.type, piece ? piece->memory.bytes : 0, path.scan_tools.gpus);
        if (combiner->element_bytes() != size_of(variable.type)) {
            fail(ErrorCode::invalid_argument, "the operation takes elements of {} bytes, but \"{}\" has {}",
                 combiner->element_bytes(), variable.name, to_string(variable.type));
        }
        return Communicator::Claim{fmt::format("reduces {} into {} of \"{}\"", combiner->in_words(),
                                               to_string(piece ? piece->region.box : box), variable.name)};
    });
    if (!piece) {
        return;
    }
    count_put(session, *piece, [&] {
        const Box& all = piece->region.box;
        const std::size_t most =
            std::max(tile_bytes_limit, session.settings.write.buffer / 2) / piece->cell_bytes();
        for (std::size_t done = 0; done < all.cells();) {
            const Box slab = leading_box(all, done, most);
            reduce_slab(session, members, *combiner, *piece, slab);
            done += slab.cells();
        }
    });
}

}  // namespace slabio::detail
