#include "exchange/rounds.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "comm/mpi_call.hpp"
#include "comm/sparse_exchange.hpp"
#include "support/visit_type.hpp"

namespace slabio::detail {
namespace {

using RoundNumbers = std::vector<std::uint32_t>;

/// What this rank has for one other aggregator.
struct Outbox {
    std::vector<Parcel> parcels;
    RoundNumbers rounds;  ///< for each parcel, as the aggregator decided
    std::size_t sent = 0;
};

/// What this rank will write, in the file's order.
struct Inbox {
    std::vector<Parcel> parcels;  ///< another rank's get their values in their round
    std::vector<int> senders;
    std::vector<std::size_t> round_ends;

    [[nodiscard]] std::pair<std::size_t, std::size_t> round(std::size_t number) const {
        if (number >= round_ends.size()) {
            return {0, 0};
        }
        return {number == 0 ? 0 : round_ends[number - 1], round_ends[number]};
    }
};

Inbox announce(const Communicator& comm, const std::map<int, Outbox>& outboxes, std::vector<Parcel> own) {
    std::map<int, Bytes> lists;
    for (const auto& [rank, outbox] : outboxes) {
        Bytes& list = lists[rank] = Bytes(outbox.parcels.size() * sizeof(Fragment));
        for (std::size_t i = 0; i < outbox.parcels.size(); ++i) {
            std::memcpy(&list[i * sizeof(Fragment)], &outbox.parcels[i].fragment, sizeof(Fragment));
        }
    }
    lists = sparse_exchange(comm, lists);

    std::vector<int> senders(own.size(), comm.rank());
    for (; !lists.empty(); lists.erase(lists.begin())) {
        const auto& [rank, list] = *lists.begin();
        for (std::size_t at = 0; at < list.size(); at += sizeof(Fragment)) {
            own.push_back({load<Fragment>(&list[at]), nullptr});
            senders.push_back(rank);
        }
    }
    std::vector<std::size_t> order(own.size());
    for (std::size_t i = 0; i < order.size(); ++i) {
        order[i] = i;
    }
    std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
        return own[a].fragment.in_tile_before(own[b].fragment);
    });
    Inbox inbox;
    inbox.parcels.reserve(order.size());
    for (const std::size_t i : order) {
        inbox.parcels.push_back(own[i]);
        inbox.senders.push_back(senders[i]);
    }
    inbox.round_ends = round_ends(inbox.parcels);
    return inbox;
}

/// Tells each sender the round of each of its fragments, and learns the rounds of this rank's.
/// Returns the number of rounds in which this rank takes part.
std::size_t agree_on_rounds(const Communicator& comm, const Inbox& inbox, std::map<int, Outbox>& outboxes) {
    std::map<int, RoundNumbers> answers;
    for (std::uint32_t round = 0; round < inbox.round_ends.size(); ++round) {
        for (auto [i, end] = inbox.round(round); i < end; ++i) {
            if (inbox.senders[i] != comm.rank()) {
                answers[inbox.senders[i]].push_back(round);
            }
        }
    }
    std::vector<MPI_Request> requests;
    for (auto& [rank, outbox] : outboxes) {
        outbox.rounds.resize(outbox.parcels.size());
        check_mpi(MPI_Irecv(outbox.rounds.data(), static_cast<int>(outbox.rounds.size()), MPI_UINT32_T, rank,
                            rounds_tag, comm.handle(), &requests.emplace_back()));
    }
    for (const auto& [rank, rounds] : answers) {
        check_mpi(MPI_Isend(rounds.data(), static_cast<int>(rounds.size()), MPI_UINT32_T, rank, rounds_tag,
                            comm.handle(), &requests.emplace_back()));
    }
    wait_busily(requests);
    std::size_t count = inbox.round_ends.size();
    for (const auto& each : outboxes) {
        count = std::max<std::size_t>(count, each.second.rounds.back() + 1);
    }
    return count;
}

void start_receiving(const Communicator& comm, Inbox& inbox, std::size_t round, std::byte* memory,
                     std::vector<MPI_Request>& requests) {
    std::map<int, std::vector<Parcel*>> by_sender;
    for (auto [i, end] = inbox.round(round); i < end; ++i) {
        if (inbox.senders[i] != comm.rank()) {
            by_sender[inbox.senders[i]].push_back(&inbox.parcels[i]);
        }
    }
    for (const auto& [rank, parcels] : by_sender) {
        std::byte* message = memory;
        for (Parcel* parcel : parcels) {
            parcel->values = memory;
            memory += parcel->fragment.bytes;
        }
        check_mpi(MPI_Irecv(message, static_cast<int>(memory - message), MPI_BYTE, rank, data_tag,
                            comm.handle(), &requests.emplace_back()));
    }
}

void start_sending(const Communicator& comm, std::map<int, Outbox>& outboxes, std::size_t round,
                   std::byte* memory, std::vector<MPI_Request>& requests) {
    for (auto& [rank, outbox] : outboxes) {
        std::byte* message = memory;
        for (; outbox.sent < outbox.parcels.size() && outbox.rounds[outbox.sent] == round; ++outbox.sent) {
            const Parcel& parcel = outbox.parcels[outbox.sent];
            memory = std::copy_n(parcel.values, parcel.fragment.bytes, memory);
        }
        if (memory != message) {
            // Synchronous, so that a fast sender cannot pile up later rounds in the aggregator's MPI.
            check_mpi(MPI_Issend(message, static_cast<int>(memory - message), MPI_BYTE, rank, data_tag,
                                 comm.handle(), &requests.emplace_back()));
        }
    }
}

}  // namespace

Exchange::Exchange(const Communicator& comm, Aggregators aggregators, std::size_t most_bytes)
    : comm_(comm), aggregators_(aggregators) {
    // Reserved now, since a rank that ran out of memory in mid-round would leave its partners waiting.
    if (comm.size() > 1) {
        sending_.get(most_bytes);
        receiving_.get(RoundLimit().bytes);
    }
}

void Exchange::run(std::vector<Parcel> parcels, const std::function<void(std::span<const Parcel>)>& deliver) {
    std::map<int, Outbox> outboxes;
    std::erase_if(parcels, [&](const Parcel& parcel) {
        const int owner = aggregators_.owner(parcel.fragment.variable, parcel.fragment.tile);
        if (owner != comm_.rank()) {
            outboxes[owner].parcels.push_back(parcel);
        }
        return owner != comm_.rank();
    });
    Inbox inbox = announce(comm_, outboxes, std::move(parcels));
    const std::size_t rounds = agree_on_rounds(comm_, inbox, outboxes);
    for (std::size_t round = 0; round < rounds; ++round) {
        std::vector<MPI_Request> requests;
        start_receiving(comm_, inbox, round, receiving_.get(0), requests);
        start_sending(comm_, outboxes, round, sending_.get(0), requests);
        wait_busily(requests);
        const auto [begin, end] = inbox.round(round);
        deliver(std::span(inbox.parcels).subspan(begin, end - begin));
    }
}

}  // namespace slabio::detail
