#include "exchange/two_phase_writer.hpp"

#include <algorithm>

namespace slabio::detail {
namespace {

/// Both ends of a message know its parcels' sizes, and so divide it alike.
std::vector<Message> with_large_parcels_apart(const std::vector<Message>& messages) {
    std::vector<Message> divided;
    for (const Message& message : messages) {
        Message rest{message.rank};
        for (Parcel* parcel : message.parcels) {
            (travels_alone(parcel->fragment) ? divided.emplace_back(Message{message.rank}) : rest)
                .add(*parcel);
        }
        if (!rest.parcels.empty()) {
            divided.push_back(std::move(rest));
        }
    }
    return divided;
}

}  // namespace

TwoPhaseWriter::TwoPhaseWriter(const Communicator& comm, const Nodes& nodes,
                               const std::vector<Layout>& layouts, const WriteSettings& settings, Sink& sink,
                               Merger& merger, const Spill& spill, Profile& profile)
    : comm_(comm),
      aggregators_(nodes, settings.aggregators),
      layouts_(layouts),
      sink_(sink),
      merger_(merger),
      spill_(spill),
      profile_(profile),
      turns_(comm, layouts.size(), sink, profile),
      limit_(round_limit_for(layouts)),
      any_collective_(std::ranges::any_of(layouts, &Layout::collective)) {
    const std::size_t lane_bytes = std::max(limit_.bytes, tile_bytes_limit);
    lanes_.emplace_back(comm, lane_bytes);
    if (settings.buffer >= 8 * lane_bytes) {
        lanes_.emplace_back(comm, lane_bytes);
    }
}

/// Brings a parcel's values to `values`, or if that is null leaves them in their place.
void TwoPhaseWriter::fetch(Parcel& parcel, std::byte* values, FirstFailure& failure) {
    failure.keep([&] {
        if (values == nullptr) {
            parcel.leave_in_place();
        } else if (parcel.memory.bytes > 0) {
            parcel.move_to(values, profile_);
        } else {
            spill_.read(parcel, values);
        }
    });
}

void TwoPhaseWriter::start_receives(ExchangeSchedule& schedule, std::size_t round, FirstFailure& failure) {
    Lanes& lanes = lanes_[round % lanes_.size()];
    for (const Message& message : with_large_parcels_apart(schedule.with_clients(round))) {
        std::byte* values = lanes.in.room_for(message);
        const bool own = message.rank == comm_.rank();
        if (!own) {
            lanes.in.receive(message, values);
            profile_.counts.receives.add(message.bytes);
        }
        for (Parcel* parcel : message.parcels) {
            const bool stays = own && parcel->place() != nullptr;
            if (own) {
                fetch(*parcel, stays ? nullptr : values, failure);
            }
            if (!stays) {
                parcel->memory = memory_at(values, parcel->fragment.bytes);
                values += parcel->fragment.bytes;
            }
        }
    }
}

void TwoPhaseWriter::start_sends(ExchangeSchedule& schedule, std::size_t round, FirstFailure& failure) {
    Lanes& lanes = lanes_[round % lanes_.size()];
    for (const Message& message : with_large_parcels_apart(schedule.with_aggregators(round))) {
        std::byte* const place = in_place(message);
        std::byte* const room = place == nullptr ? lanes.out.room_for(message) : nullptr;
        std::size_t done = 0;
        for (Parcel* parcel : message.parcels) {
            fetch(*parcel, room != nullptr ? room + done : nullptr, failure);
            done += parcel->fragment.bytes;
        }
        lanes.out.send(message, place != nullptr ? place : room);
        profile_.counts.sends.add(message.bytes);
    }
}

Outlet TwoPhaseWriter::outlet(FirstFailure& failure) {
    const auto write = [this, &failure](std::size_t variable, const Box& box, const std::byte* values) {
        if (const Layout& layout = layouts_[variable]; layout.collective) {
            turns_.write(variable, box, {values, box.cells() * layout.cell_bytes()}, failure);
        } else {
            sink_.write(variable, box, values);
        }
    };
    const auto read = [this, &failure](std::size_t variable, const Box& box, std::byte* values) {
        turns_.settle(variable, failure);
        sink_.read(variable, box, values);
    };
    return {write, read};
}

void TwoPhaseWriter::run(std::vector<Parcel> parcels, FirstFailure& failure) {
    const auto exchanging = profile_.phase(Activity::exchange);
    for (const Parcel& parcel : parcels) {
        Counts& counts = profile_.counts;
        (layouts_[parcel.fragment.variable].collective ? counts.collective : counts.exchanged)
            .add(parcel.fragment.bytes);
    }
    ExchangeSchedule schedule(comm_, aggregators_, layouts_, std::move(parcels), limit_);
    const std::size_t rounds =
        any_collective_ ? comm_.allreduce(schedule.rounds(), MPI_MAX) : schedule.rounds();
    for (std::size_t round = 0, started = 0; round < rounds; ++round) {
        for (; started < std::min(rounds, round + lanes_.size()); ++started) {
            // Receives are posted before any send can wait for room, so the rank that is furthest behind
            // always finds its partners ready.
            start_receives(schedule, started, failure);
            start_sends(schedule, started, failure);
        }
        Lanes& lanes = lanes_[round % lanes_.size()];
        lanes.in.finish();
        lanes.out.finish();
        // A rank that could not read its scratch file or its GPU has sent garbage, which must not reach the
        // file.
        if (any_collective_ && comm_.allreduce(failure.happened() ? 1 : 0, MPI_MAX) != 0) {
            continue;
        }
        failure.unless_failed([&] { merger_.write(schedule.aggregated(round), outlet(failure)); });
        if (any_collective_) {
            turns_.finish(failure);
        }
    }
}

}  // namespace slabio::detail
