#include "exchange/delivery.hpp"

#include <algorithm>

namespace slabio::detail {
namespace {

/// What a rank asks for at a turn if it has no box. Open MPI has compared unsigned numbers as signed.
constexpr std::size_t no_variable = INT64_MAX;

}  // namespace

Delivery::Delivery(const Communicator& comm, const Nodes& nodes, const std::vector<Layout>& layouts,
                   const WriteSettings& settings, Sink& sink, Merger& merger, const Spill& spill)
    : comm_(comm),
      aggregators_(nodes, settings.aggregators),
      layouts_(layouts),
      route_(settings.route),
      sink_(sink),
      merger_(merger),
      spill_(spill) {
    for (std::size_t i = 0; i < layouts.size(); ++i) {
        limit_.bytes =
            std::max(limit_.bytes, layouts[i].tiling.tile_shape().cells() * layouts[i].cell_bytes());
        any_collective_ = any_collective_ || is_collective(i);
    }
    lanes_.emplace_back(comm, limit_.bytes);
    if (settings.buffer >= 8 * limit_.bytes) {
        lanes_.emplace_back(comm, limit_.bytes);
    }
}

bool Delivery::is_collective(std::size_t variable) const {
    return route_ == Route::collective || layouts_[variable].compressed;
}

void Delivery::fetch(const Parcel& parcel, std::byte* values, FirstFailure& failure) const {
    if (parcel.memory.bytes > 0) {
        gather(parcel.memory, values);
    } else {
        failure.keep([&] { spill_.read(parcel, values); });
    }
}

// Receives are posted before any send can wait for room, so the rank that is furthest behind always finds its
// partners ready.
void Delivery::start(Timetable& timetable, std::size_t round, FirstFailure& failure) {
    Lanes& lanes = lanes_[round % lanes_.size()];
    for (const Message& message : timetable.with_clients(round)) {
        std::byte* values = lanes.in.room_for(message);
        const bool own = message.rank == comm_.rank();
        if (!own) {
            lanes.in.receive(message, values);
        }
        for (Parcel* parcel : message.parcels) {
            const bool stays = own && parcel->memory.bytes > 0 && contiguous(parcel->memory) != nullptr;
            if (own && !stays) {
                fetch(*parcel, values, failure);
            }
            if (!stays) {
                parcel->memory = memory_at(values, parcel->fragment.bytes);
                values += parcel->fragment.bytes;
            }
        }
    }
    for (const Message& message : timetable.with_aggregators(round)) {
        std::byte* first = in_place(message);
        if (first == nullptr) {
            std::byte* values = first = lanes.out.room_for(message);
            for (const Parcel* parcel : message.parcels) {
                fetch(*parcel, values, failure);
                values += parcel->fragment.bytes;
            }
        }
        lanes.out.send(message, first);
    }
}

/// Collective. The libraries' collective writes take one variable at a time, so ranks take turns: each turn
/// is for the lowest variable that any rank has a box of. Returns whether this rank got what it came for: its
/// box is written or, if it has none, nobody has one.
bool Delivery::take_turn(std::size_t variable, const Box* box, const std::byte* values,
                         FirstFailure& failure) {
    const std::size_t turn = comm_.allreduce(variable, MPI_MIN);
    if (turn != no_variable) {
        failure.keep([&] { sink_.write_together(turn, turn == variable ? box : nullptr, values); });
    }
    return turn == variable;
}

void Delivery::run(std::vector<Parcel> parcels, FirstFailure& failure) {
    Timetable timetable(comm_, aggregators_, layouts_, std::move(parcels), limit_);
    const auto write = [&](std::size_t variable, const Box& box, const std::byte* values) {
        if (!is_collective(variable)) {
            sink_.write(variable, box, values);
            return;
        }
        sink_.prepare_to_write_together(variable, box);
        while (!take_turn(variable, &box, values, failure)) {
        }
        failure.rethrow();
    };
    const Outlet outlet{write,
                        [&](auto variable, auto& box, auto* values) { sink_.read(variable, box, values); }};

    const std::size_t rounds =
        any_collective_ ? comm_.allreduce(timetable.rounds(), MPI_MAX) : timetable.rounds();
    for (std::size_t round = 0, started = 0; round < rounds; ++round) {
        for (; started < std::min(rounds, round + lanes_.size()); ++started) {
            start(timetable, started, failure);
        }
        Lanes& lanes = lanes_[round % lanes_.size()];
        lanes.in.finish();
        lanes.out.finish();
        // A rank that could not read its scratch file has sent garbage, which must not reach the file.
        if (any_collective_ && comm_.allreduce(failure.happened() ? 1 : 0, MPI_MAX) != 0) {
            continue;
        }
        failure.unless_failed([&] { merger_.write(timetable.aggregated(round), outlet); });
        while (any_collective_ && !take_turn(no_variable, nullptr, nullptr, failure)) {
        }
    }
}

}  // namespace slabio::detail
