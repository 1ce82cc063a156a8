#pragma once

#include <optional>
#include <vector>

namespace slabio::detail {

/// What a rank does with one partner.
struct Hop {
    enum class Arrival {
        none,
        left,    ///< the part of lower ranks, which goes on the left of its own
        right,   ///< that of higher ranks
        result,  ///< that of all
    };

    int partner;
    bool sends;  ///< what it has so far
    Arrival arrival;

    friend bool operator==(const Hop&, const Hop&) = default;
};

/// A rank's hops in a reduction to `root` or, without one, to all: about log₂(ranks) of them.
/// Operands stay in the order of the ranks, and are bracketed in the same way whoever gets the result.
std::vector<Hop> butterfly(int rank, int ranks, std::optional<int> root = {});

}  // namespace slabio::detail
