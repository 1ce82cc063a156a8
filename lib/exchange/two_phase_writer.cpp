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

TwoPhaseWriter::TwoPhaseWriter(const Communicator& comm, Coordinator& coordinator,
                               const Aggregators& aggregators, const std::vector<Layout>& layouts,
                               const WriteSettings& settings, StorageParts storage, Merger& merger,
                               const Spill& spill, Profile& profile)
    : comm_(comm),
      coordinator_(coordinator),
      aggregators_(aggregators),
      layouts_(layouts),
      storage_(storage),
      merger_(merger),
      spill_(spill),
      profile_(profile),
      buffer_bytes_(settings.buffer),
      has_collective_route_(settings.route == Route::collective) {}

void TwoPhaseWriter::make_room_for(std::span<const Layout> layouts) {
    const RoundLimit needed = round_limit_for(layouts);
    const bool compresses = any_compressed_ || std::ranges::any_of(layouts, &Layout::compressed);
    if (needed.bytes <= limit_.bytes && compresses == any_compressed_) {
        return;
    }
    limit_.bytes = std::max(limit_.bytes, needed.bytes);
    any_compressed_ = compresses;
    const std::size_t bytes = std::max(limit_.bytes, tile_bytes_limit);
    buffers_.clear();
    buffers_.emplace_back(comm_, bytes);
    // Writing together has agreements, which end the exchange if a rank has failed. No message may be under
    // way then.
    if (buffer_bytes_ >= 8 * bytes && !any_compressed_ && !has_collective_route_) {
        buffers_.emplace_back(comm_, bytes);
    }
}

/// Brings a parcel's values to `values`, or if that is null leaves them in their place.
void TwoPhaseWriter::fetch(Parcel& parcel, std::byte* values) {
    coordinator_.insist([&] {
        if (values == nullptr) {
            parcel.leave_in_place();
        } else if (parcel.memory.bytes > 0) {
            parcel.move_to(values, profile_);
        } else {
            spill_.read(parcel, values);
        }
    });
}

void TwoPhaseWriter::start_receives(ExchangeSchedule& schedule, std::size_t round) {
    Buffers& buffers = buffers_[round % buffers_.size()];
    for (const Message& message : with_large_parcels_apart(schedule.with_clients(round))) {
        std::byte* values = buffers.in.room_for(message);
        const bool own = message.rank == comm_.rank();
        if (!own) {
            buffers.in.receive(message, values);
            profile_.counts.receives.add(message.bytes);
        }
        for (Parcel* parcel : message.parcels) {
            const bool stays = own && parcel->place() != nullptr;
            if (own) {
                fetch(*parcel, stays ? nullptr : values);
            }
            if (!stays) {
                parcel->memory = memory_at(values, parcel->fragment.bytes);
                values += parcel->fragment.bytes;
            }
        }
    }
}

void TwoPhaseWriter::start_sends(ExchangeSchedule& schedule, std::size_t round) {
    Buffers& buffers = buffers_[round % buffers_.size()];
    for (const Message& message : with_large_parcels_apart(schedule.with_aggregators(round))) {
        std::byte* const place = in_place(message);
        std::byte* const room = place == nullptr ? buffers.out.room_for(message) : nullptr;
        std::size_t done = 0;
        for (Parcel* parcel : message.parcels) {
            fetch(*parcel, room != nullptr ? room + done : nullptr);
            done += parcel->fragment.bytes;
        }
        buffers.out.send(message, place != nullptr ? place : room);
        profile_.counts.sends.add(message.bytes);
    }
}

bool TwoPhaseWriter::can_take(const Fragment& fragment) const {
    const Layout& layout = layouts_[fragment.variable];
    return layout.compressed
               ? storage_.chunks.can_collect(fragment.variable, layout.tiling.box(fragment.tile))
               : !storage_.tiles.has_collected_enough();
}

/// Collective if any variable is written together, which they are each time that a rank has enough.
void TwoPhaseWriter::write_round(std::span<const Parcel> parcels, Merger::Role role) {
    constexpr Flags has_more = first_free_flag;
    for (bool goes_on = true; goes_on;) {
        coordinator_.attempt([&] {
            while (!parcels.empty() && can_take(parcels[0].fragment)) {
                const std::span<const Parcel> tile = first_tile_of(parcels);
                merger_.write(tile, role);
                parcels = parcels.subspan(tile.size());
            }
        });
        if (has_collective_route_) {
            storage_.tiles.write_together(coordinator_);
        }
        goes_on = (has_collective_route_ || any_compressed_) &&
                  has(coordinator_.agree(flag_if(!parcels.empty(), has_more)), has_more);
        if (goes_on && any_compressed_) {
            storage_.chunks.write_together();
        }
    }
}

void TwoPhaseWriter::run_rounds(ExchangeSchedule& schedule, Merger::Role role) {
    const std::size_t rounds = has_collective_route_ || any_compressed_
                                   ? comm_.allreduce(schedule.rounds(), MPI_MAX)
                                   : schedule.rounds();
    for (std::size_t round = 0, started = 0; round < rounds; ++round) {
        for (; started < std::min(rounds, round + buffers_.size()); ++started) {
            // Receives are posted before any send can wait for room, so the rank that is furthest behind
            // always finds its partners ready.
            start_receives(schedule, started);
            start_sends(schedule, started);
        }
        Buffers& buffers = buffers_[round % buffers_.size()];
        buffers.in.finish();
        buffers.out.finish();
        write_round(schedule.aggregated(round), role);
    }
    coordinator_.attempt([&] { storage_.tiles.submit(); });
}

void TwoPhaseWriter::run(std::vector<Parcel> parcels, bool follow_own_writes) {
    const auto exchanging = profile_.phase(Activity::exchange);
    for (const Parcel& parcel : parcels) {
        Counts& counts = profile_.counts;
        (layouts_[parcel.fragment.variable].collective ? counts.collective : counts.exchanged)
            .add(parcel.fragment.bytes);
    }
    const bool is_scattered =
        std::ranges::any_of(parcels, [](const Parcel& each) { return each.pattern != nullptr; });
    // A collective write bypasses the queue, so it must not find anything there.
    const auto [any_fragments, may_fill_holes] = storage_.order.before_exchange(
        {!parcels.empty(), is_scattered, follow_own_writes || has_collective_route_});
    if (!any_fragments) {
        return;
    }
    ExchangeSchedule schedule(comm_, aggregators_, layouts_, std::move(parcels), limit_);
    run_rounds(schedule, {true, may_fill_holes});
    if (any_compressed_) {
        storage_.chunks.finish();
    }
    storage_.order.fence();
}

}  // namespace slabio::detail
