#include "exchange/two_phase_reader.hpp"

#include <algorithm>

#include "exchange/decisions.hpp"

namespace slabio::detail {

TwoPhaseReader::TwoPhaseReader(const Communicator& comm, const Nodes& nodes, std::vector<Layout> layouts,
                               TileSource source)
    : comm_(comm),
      aggregators_(nodes, std::nullopt),
      tiles_(std::move(layouts), std::move(source)),
      out_(comm, RoundLimit().bytes),
      in_(comm, RoundLimit().bytes) {}

void TwoPhaseReader::get(const Piece& piece) {
    for_each_slice(piece, tiles_.layouts()[piece.variable], [&](const Slice& slice, const Box&) {
        tiles_.read({&slice, 1});
    });
}

/// Takes pieces off the front of a batch until they make a load. Gives the slices that are left to the
/// aggregators, in the file's order.
std::vector<Slice> TwoPhaseReader::read_own_part_of_load(std::span<const Piece>& pieces) {
    std::vector<Slice> load;
    for (; !pieces.empty() && load.size() < load_fragments; pieces = pieces.subspan(1)) {
        for_each_slice(pieces[0], tiles_.layouts()[pieces[0].variable],
                       [&](const Slice& slice, const Box&) { load.push_back(slice); });
    }
    sort_by_tile(load);
    std::vector<Slice> own;
    std::vector<Slice> left;
    for_each_tile(load, [&](std::span<const Slice> tile) {
        const Layout& layout = tiles_.layouts()[tile[0].fragment.variable];
        const Box box = layout.tiling.box(tile[0].fragment.tile);
        const auto is_long = [&](const Slice& slice) {
            return is_read_alone(layout, box, slice.region(box));
        };
        std::ranges::copy(
            tile,
            std::back_inserter(std::ranges::all_of(tile, is_long) || tiles_.is_at_hand(tile) ? own : left));
    });
    tiles_.expecting(own, [&] { tiles_.read(own); });
    return left;
}

void TwoPhaseReader::get_all(std::span<const Piece> pieces) {
    Status status;
    do {  // A rank that has no more, or has failed, goes on with empty loads until all are through.
        std::vector<Slice> left;
        status.attempt([&] { left = read_own_part_of_load(pieces); });
        ExchangeSchedule schedule(comm_, aggregators_, tiles_.layouts(), std::move(left), {});
        tiles_.expecting(schedule.aggregated(), [&] {
            for (std::size_t round = 0; round < schedule.rounds(); ++round) {
                run_round(schedule, round, status);
            }
        });
    } while (comm_.allreduce(pieces.empty() || status.failure() ? 0 : 1, MPI_MAX) != 0);
    status.throw_if_failed();
}

// Sends are posted before any receive can wait for room, so the rank that is furthest behind always finds its
// partners ready.
void TwoPhaseReader::run_round(ExchangeSchedule& schedule, std::size_t round, Status& status) {
    std::vector<Message> answers = schedule.with_clients(round);
    std::erase_if(answers, [&](const Message& message) { return message.rank == comm_.rank(); });
    for (const Message& message : answers) {
        std::byte* values = out_.room_for(message);
        for (Slice* slice : message.slices) {
            slice->memory = memory_at(values, slice->fragment.bytes);
            values += slice->fragment.bytes;
        }
    }
    status.attempt([&] { tiles_.read(schedule.aggregated(round)); });
    for (const Message& message : answers) {
        out_.send(message, in_place(message));
    }
    for (const Message& message : schedule.with_aggregators(round)) {
        if (std::byte* place = in_place(message)) {
            in_.receive(message, place);
            continue;
        }
        std::byte* first = in_.room_for(message);
        in_.receive(message, first, [&status, message, values = first]() mutable {
            for (const Slice* slice : message.slices) {
                status.attempt([&] { scatter(values, slice->memory); });  // A conversion may refuse.
                values += slice->fragment.bytes;
            }
        });
    }
    in_.finish();
    out_.finish();
}

}  // namespace slabio::detail
