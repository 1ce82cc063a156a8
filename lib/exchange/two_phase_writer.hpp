#pragma once

#include <deque>
#include <vector>

#include "exchange/merger.hpp"
#include "exchange/round_buffer.hpp"
#include "exchange/spill.hpp"
#include "exchange/turns.hpp"

namespace slabio::detail {

/// Moves parcels to their aggregators in rounds of bounded size, and has those write them.
/// Where the memory allows, the next round is under way while one is being written.
class TwoPhaseWriter {
public:
    TwoPhaseWriter(const Communicator& comm, const Nodes& nodes, const std::vector<Layout>& layouts,
                   const WriteSettings& settings, Sink& sink, Merger& merger, const Spill& spill,
                   Profile& profile);

    /// Collective. `parcels` are in the file's order. A rank that has failed stays to the last round.
    void run(std::vector<Parcel> parcels, FirstFailure& failure);

    [[nodiscard]] const Aggregators& aggregators() const { return aggregators_; }

private:
    struct Lanes {
        Lanes(const Communicator& comm, std::size_t bytes) : out(comm, bytes), in(comm, bytes) {}

        RoundBuffer out;
        RoundBuffer in;
    };

    void start_receives(ExchangeSchedule& schedule, std::size_t round, FirstFailure& failure);
    void start_sends(ExchangeSchedule& schedule, std::size_t round, FirstFailure& failure);
    void fetch(Parcel& parcel, std::byte* values, FirstFailure& failure);
    [[nodiscard]] Outlet outlet(FirstFailure& failure);

    const Communicator& comm_;
    Aggregators aggregators_;
    const std::vector<Layout>& layouts_;

    Sink& sink_;
    Merger& merger_;
    const Spill& spill_;
    Profile& profile_;
    Turns turns_;
    RoundLimit limit_;
    bool any_collective_;
    std::deque<Lanes> lanes_;  ///< the rounds take turns
};

}  // namespace slabio::detail
