#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "exchange/decisions.hpp"

namespace slabio::detail {

/// The slices that go between two ranks in one round, end to end.
struct Message {
    int rank;
    std::vector<Slice*> slices{};
    std::size_t bytes = 0;

    void add(Slice& slice) {
        slices.push_back(&slice);
        bytes += slice.fragment.bytes;
    }
};

/// Which slices move between which ranks in which round.
///
/// Ranks first announce their fragments. Each aggregator cuts what is coming into rounds of whole tiles and
/// tells the ranks. In a round a rank then deals only with its partners of that round, and a pair's slices
/// make one message.
class ExchangeSchedule {
public:
    /// By partner: the round of each fragment that goes between the two.
    using Rounds = std::map<int, std::vector<std::uint32_t>>;

    /// Collective. `slices` are in the file's order.
    ExchangeSchedule(const Communicator& comm, const Aggregators& aggregators,
                     const std::vector<Layout>& layouts, std::vector<Slice> slices, const RoundLimit& limit);

    // That is these four, with messages in between.

    ExchangeSchedule(int rank, const Aggregators& aggregators, const std::vector<Layout>& layouts,
                     std::vector<Slice> slices);
    /// By aggregator.
    [[nodiscard]] std::map<int, Bytes> announcements() const;
    /// Takes the clients' announcements, and gives their answers.
    [[nodiscard]] Rounds decide(std::map<int, Bytes> announced, const RoundLimit& limit);
    /// Takes the aggregators' answers.
    void learn(Rounds answers);

    /// The number of rounds in which this rank takes part.
    [[nodiscard]] std::size_t rounds() const { return rounds_; }

    /// This rank's slices that other aggregators take in a round.
    [[nodiscard]] std::vector<Message> with_aggregators(std::size_t round);
    /// The slices that this rank aggregates in a round, by the ranks that they belong to, itself included.
    /// Another rank's have no memory.
    [[nodiscard]] std::vector<Message> with_clients(std::size_t round);
    /// The same in the file's order, and within a tile in the order that their ranks had.
    [[nodiscard]] std::span<Slice> aggregated(std::size_t round);
    /// Those of all rounds.
    [[nodiscard]] std::span<const Slice> aggregated() const { return inbox_; }

private:
    struct Outbox {
        std::vector<Slice> slices;
        std::vector<std::uint32_t> rounds;  ///< for each slice, as the aggregator decided
    };

    [[nodiscard]] Rounds swap_answers(const Communicator& comm, const Rounds& own) const;

    int rank_;
    std::map<int, Outbox> outboxes_;
    std::vector<Slice> inbox_;
    std::vector<int> clients_;  ///< for each slice of the inbox
    std::vector<std::size_t> round_ends_;
    std::size_t rounds_ = 0;
};

}  // namespace slabio::detail
