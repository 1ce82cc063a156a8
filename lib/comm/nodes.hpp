#pragma once

#include <cstddef>
#include <vector>

#include "comm/communicator.hpp"

namespace slabio::detail {

/// Which ranks share a node.
struct Nodes {
    std::size_t ranks = 1;
    /// As a rule each node has this many ranks, which follow one another; the last may have fewer. If not,
    /// this is 0 and …
    std::size_t ranks_a_node = 1;
    /// … this has, for each rank, the lowest rank of its node. It is empty if ranks are dealt to nodes in
    /// turn.
    std::vector<int> leaders{};
    std::size_t count = 1;      ///< of nodes
    bool is_first_here = true;  ///< the calling rank is, on its node
};

/// Beyond this, ranks on irregular nodes are taken to follow the rule, so that no rank keeps a list of all.
/// That only places aggregators less well.
inline constexpr int most_listed_ranks = 4096;

/// Collective.
Nodes nodes_of(const Communicator& comm);

/// What a rank knows of its node's cores.
struct Cores {
    std::size_t own = 1;       ///< in its affinity mask
    std::size_t shared = 1;    ///< in the masks of the communicator's ranks on the node, …
    std::size_t ranks = 1;     ///< … which are this many
    std::size_t online = 1;    ///< on the node
    std::size_t launched = 0;  ///< the job's ranks on the node, in any communicator; 0 if unknown
};
std::size_t fair_share(const Cores& cores);

/// Collective. The threads that this rank may use: OMP_NUM_THREADS, or else its share of the cores that the
/// node's ranks may run on.
std::size_t share_of_cores(const Communicator& comm);

}  // namespace slabio::detail
