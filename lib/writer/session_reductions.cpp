// What a session combines across ranks: a group's partial blocks, and at the end the statistics.
#include <algorithm>

#include "combine/reduction.hpp"
#include "comm/butterfly.hpp"
#include "comm/mpi_call.hpp"
#include "comm/twin.hpp"
#include "geometry/boxes.hpp"
#include "writer/session.hpp"

namespace slabio::detail {

/// Returns once all of the group are here. Until then, this rank comes to any meeting that holds one up.
void Session::await_group(MPI_Comm group) {
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(group, &rank);
    MPI_Comm_size(group, &size);
    std::vector<int> partners;
    for (const Hop& hop : butterfly(rank, size)) {
        // Both sides ring each time, so a hop there and back is two.
        partners.insert(partners.end(), hop.arrival == Hop::Arrival::result ? 2 : 1, hop.partner);
    }
    const auto waiting = profile_.phase(Activity::waiting);
    for (const int partner : checked([&] { return comm_.ranks_of(group, partners); })) {
        meetings_.await_rank(
            partner,
            [&](std::chrono::seconds waited) {
                warn(
                    fmt::format("rank {} has waited {} s in put_reduced for rank {}, which should be in the "
                                "same call, with the same group",
                                comm_.rank(), waited.count(), partner));
            },
            [&] { attend(wants_reduced); });
    }
}

void Session::put_reduced(const AnyVariable& variable, const Box& box, const AnyView& values,
                          const AnyOperation& op, std::optional<MPI_Comm> group, const Error* fault) {
    checked([&] { check_usable(group.value_or(comm_.handle())); });
    await_group(group.value_or(comm_.handle()));
    const Communicator& members = group ? twin_of(*group) : comm_;
    members.throw_first(failure_);

    std::optional<Piece> piece;
    std::optional<Combiner> combiner;
    members.agree(comm_.rank(), [&] {
        throw_if_any(fault);
        piece = piece_of(variable, box, values);
        combiner.emplace(op, variable.type, piece ? piece->memory.bytes : 0, store_->gpus());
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
    const Box& all = piece->region.box;
    const std::size_t most = std::max(tile_bytes_limit, settings_.write.buffer / 2) / piece->cell_bytes();
    for (std::size_t done = 0; done < all.cells();) {
        const Box slab = leading_box(all, done, most);
        reduce_slab(members, *combiner, *piece, slab);
        done += slab.cells();
    }
    count_put(*piece);
}

/// Collective over `members`. Their rank 0 gets the result in the writer's buffer, and stores it.
void Session::reduce_slab(const Communicator& members, const Combiner& combiner, const Piece& piece,
                          const Box& slab) {
    Piece result{piece.variable, {slab}, {}, piece.type};
    std::shared_ptr<std::byte> room;
    if (members.is_root()) {
        attempt([&] {
            const std::size_t bytes = slab.cells() * piece.cell_bytes();
            result.is_lent = (room = store_->lend(bytes)) != nullptr;
            room = room ? room : aligned_bytes(bytes);
            result.memory = memory_at(room.get(), bytes);
        });
    }
    std::optional<Error> error = failure_;
    {
        const auto exchanging = profile_.phase(Activity::exchange);
        FirstFailure failure;
        const Input input = Input{piece.memory, piece.device}.part(
            offset_in(piece.region.box, slab.start) * piece.cell_bytes(), slab.cells() * piece.cell_bytes());
        reduce_stretches(members, combiner, input, result.memory, 0, failure);
        try {
            failure.rethrow();
        } catch (const std::exception&) {
            error = rank_error(comm_.rank());
        }
        members.throw_first(error);
    }
    if (members.is_root()) {
        attempt([&] { store_lacking(result, plan_.find(piece.variable, piece.region)); });
    }
}

/// Collective. On rank 0, by variable: what all ranks' records of this run add up to.
std::vector<RecordSum> Session::sum_of_records() {
    std::vector<RecordSum> sums;
    together([&] {
        sums.resize(variables_.size());
        for (const Record& record : store_->recorder().records()) {
            sums[record.variable].add(record, store_->targets()[record.variable].triangle);
        }
    });
    together([&] {
        const auto add = [](RecordSum left, const RecordSum& right) { return left += right; };
        const View<RecordSum> view(sums);
        reduce_views(comm_, view, view, operation_on<RecordSum>(add), 0);
    });
    return sums;
}

}  // namespace slabio::detail
