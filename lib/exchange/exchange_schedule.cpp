#include "exchange/exchange_schedule.hpp"

#include <algorithm>
#include <numeric>

#include "comm/mpi_call.hpp"
#include "comm/sparse_exchange.hpp"

namespace slabio::detail {
namespace {

/// Each pattern goes once, however many variables have it.
Bytes list_of(std::span<const Slice> slices) {
    Encoder encoder;
    std::map<const Pattern*, std::size_t> numbers{{nullptr, 0}};
    for (const Slice& slice : slices) {
        const auto [known, fresh] = numbers.try_emplace(slice.pattern.get(), numbers.size());
        pack_into(encoder, slice.fragment, known->second);
        if (fresh) {
            pack_into(encoder, slice.pattern->stride, slice.pattern->runs);
        }
    }
    return encoder.take();
}

void add_listed(ByteSpan list, std::vector<Slice>& slices) {
    std::vector<SharedPattern> patterns(1);
    for (Decoder decoder(list); !decoder.done();) {
        const auto [fragment, number] = unpack<std::pair<Fragment, std::size_t>>(decoder);
        if (number == patterns.size()) {
            auto [stride, runs] = unpack<std::pair<Shape, std::vector<Run>>>(decoder);
            patterns.push_back(runs.empty() ? pattern_of(stride) : pattern_of(std::move(runs)));
        }
        slices.push_back({fragment, patterns[number]});
    }
}

}  // namespace

ExchangeSchedule::ExchangeSchedule(const Communicator& comm, const Aggregators& aggregators,
                                   const std::vector<Layout>& layouts, std::vector<Slice> slices,
                                   const RoundLimit& limit)
    : ExchangeSchedule(comm.rank(), aggregators, layouts, std::move(slices)) {
    std::map<int, Bytes> announced = sparse_exchange(comm, announcements());
    learn(swap_answers(comm, decide(std::move(announced), limit)));
}

ExchangeSchedule::ExchangeSchedule(int rank, const Aggregators& aggregators,
                                   const std::vector<Layout>& layouts, std::vector<Slice> slices)
    : rank_(rank) {
    for (Slice& slice : slices) {
        const int owner =
            aggregators.owner(layouts[slice.fragment.variable], slice.fragment.variable, slice.fragment.tile);
        (owner == rank ? inbox_ : outboxes_[owner].slices).push_back(std::move(slice));
    }
    slices = std::vector<Slice>();
}

std::map<int, Bytes> ExchangeSchedule::announcements() const {
    std::map<int, Bytes> lists;
    for (const auto& [rank, outbox] : outboxes_) {
        lists[rank] = list_of(outbox.slices);
    }
    return lists;
}

ExchangeSchedule::Rounds ExchangeSchedule::decide(std::map<int, Bytes> announced, const RoundLimit& limit) {
    std::vector<Slice> own = std::exchange(inbox_, {});
    std::vector<int> ranks(own.size(), rank_);
    for (; !announced.empty(); announced.erase(announced.begin())) {
        add_listed(announced.begin()->second, own);
        ranks.resize(own.size(), announced.begin()->first);
    }
    std::vector<std::size_t> order(own.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
        return own[a].fragment.in_tile_before(own[b].fragment);
    });
    inbox_.reserve(order.size());
    for (const std::size_t i : order) {
        inbox_.push_back(std::move(own[i]));
        clients_.push_back(ranks[i]);
    }
    round_ends_ = round_ends(inbox_, limit);
    rounds_ = round_ends_.size();

    Rounds answers;
    std::uint32_t round = 0;
    for (std::size_t i = 0; i < inbox_.size(); ++i) {
        round += i == round_ends_[round] ? 1U : 0U;
        if (clients_[i] != rank_) {
            answers[clients_[i]].push_back(round);
        }
    }
    return answers;
}

ExchangeSchedule::Rounds ExchangeSchedule::swap_answers(const Communicator& comm, const Rounds& own) const {
    Rounds theirs;
    std::vector<MPI_Request> requests;
    for (const auto& [rank, outbox] : outboxes_) {
        std::vector<std::uint32_t>& rounds = theirs[rank];
        rounds.resize(outbox.slices.size());
        check_mpi(MPI_Irecv(rounds.data(), static_cast<int>(rounds.size()), MPI_UINT32_T, rank, rounds_tag,
                            comm.handle(), &requests.emplace_back()));
    }
    for (const auto& [rank, rounds] : own) {
        check_mpi(MPI_Isend(rounds.data(), static_cast<int>(rounds.size()), MPI_UINT32_T, rank, rounds_tag,
                            comm.handle(), &requests.emplace_back()));
    }
    wait_busily(requests);
    return theirs;
}

void ExchangeSchedule::learn(Rounds answers) {
    for (auto& [rank, outbox] : outboxes_) {
        outbox.rounds = std::move(answers.at(rank));
        rounds_ = std::max<std::size_t>(rounds_, outbox.rounds.back() + 1);
    }
}

std::vector<Message> ExchangeSchedule::with_aggregators(std::size_t round) {
    std::vector<Message> messages;
    for (auto& [rank, outbox] : outboxes_) {
        const auto [begin, end] = std::equal_range(outbox.rounds.begin(), outbox.rounds.end(), round);
        if (begin != end) {
            messages.push_back({rank});
        }
        for (auto each = begin; each != end; ++each) {
            messages.back().add(outbox.slices[static_cast<std::size_t>(each - outbox.rounds.begin())]);
        }
    }
    return messages;
}

std::span<Slice> ExchangeSchedule::aggregated(std::size_t round) {
    if (round >= round_ends_.size()) {
        return {};
    }
    const std::size_t begin = round == 0 ? 0 : round_ends_[round - 1];
    return std::span(inbox_).subspan(begin, round_ends_[round] - begin);
}

std::vector<Message> ExchangeSchedule::with_clients(std::size_t round) {
    std::vector<Message> messages;
    std::map<int, std::size_t> places;
    for (Slice& slice : aggregated(round)) {
        const int rank = clients_[static_cast<std::size_t>(&slice - inbox_.data())];
        const auto [place, fresh] = places.try_emplace(rank, messages.size());
        if (fresh) {
            messages.push_back({rank});
        }
        messages[place->second].add(slice);
    }
    return messages;
}

}  // namespace slabio::detail
