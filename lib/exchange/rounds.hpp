#pragma once

#include <functional>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "exchange/decisions.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {

/// Moves parcels to their aggregators in rounds of bounded size.
///
/// Senders first announce their fragments. Each aggregator cuts what is coming into rounds of whole tiles and
/// tells the senders. In a round a rank then deals only with its partners of that round, and every pair has
/// one message.
class Exchange {
public:
    /// No rank will send more than `most_bytes` at a time.
    Exchange(const Communicator& comm, Aggregators aggregators, std::size_t most_bytes);

    /// Collective. `parcels` are in the file's order. Calls `deliver`, which must not throw, with each
    /// round's parcels for this rank: in the file's order, and within a tile in the order that their senders
    /// had.
    void run(std::vector<Parcel> parcels, const std::function<void(std::span<const Parcel>)>& deliver);

    [[nodiscard]] const Aggregators& aggregators() const { return aggregators_; }

private:
    const Communicator& comm_;
    Aggregators aggregators_;
    Scratch sending_;
    Scratch receiving_;
};

}  // namespace slabio::detail
