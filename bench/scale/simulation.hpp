#pragma once

#include <cstddef>
#include <vector>

#include <slabio/shape.hpp>

namespace slabio::bench {

/// What the ranks of a simulated job did. "Most" is over the ranks.
struct Simulated {
    std::size_t most_blocks = 0;
    std::size_t most_heap_bytes = 0;  ///< at a rank's peak, without values and the buffers for them
    std::size_t most_partners = 0;    ///< that a rank sent to in all
    std::size_t checkpoints = 0;      ///< rounds of stops, and the close
    // The requests of all ranks, from the opening to the last checkpoint.
    std::size_t opens = 0;
    std::size_t syncs = 0;
    std::size_t journal_writes = 0;
    std::size_t bytes = 0;
    std::size_t logged_bytes = 0;
    std::size_t writes = 0;              ///< runs of the file
    std::size_t median_write_bytes = 0;  ///< half of all bytes are in writes of at least this size
    std::size_t closing_heap_bytes = 0;  ///< rank 0's peak, once it has made the index
};

/// Takes `ranks` ranks through `plan`, the puts and `close` of a kernel's blocks, with default settings. They
/// are dealt as a `Kernel`'s are. The library's own code schedules, deals tiles, batches parcels and encodes
/// letters and records. No values move, so the owners' caches are only counted; ranks reach their stops
/// together, and an owner takes each batch at once. Throws unless the records add up to the blocks.
Simulated simulate(std::size_t side, const std::vector<Box>& blocks, std::size_t ranks);

}  // namespace slabio::bench
