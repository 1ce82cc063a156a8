#pragma once

#include <cstddef>
#include <vector>

namespace slabio::detail {

/// Something that a rank does between two of its planned puts.
struct Stop {
    enum class Kind {
        collective,   ///< a checkpoint of all ranks
        independent,  ///< a checkpoint of this rank alone
        exchange,     ///< all ranks empty their buffers; nothing is synced
    };

    std::size_t after_blocks;
    Kind kind;

    friend bool operator==(const Stop&, const Stop&) = default;
};

/// A rank's stops, in order and evenly spread, the last one after its last block.
///
/// It makes min(wanted, own_blocks) checkpoints. No rank can join more often than the one with the fewest
/// blocks, so min(wanted, min_blocks) of them are collective, and every rank gets the same sequence of
/// collective stops. Where `min_blocks` allows, exchanges cut the stretch before each checkpoint into
/// `buffer_loads` parts. All arguments but `own_blocks` are the same on all ranks.
std::vector<Stop> checkpoint_schedule(std::size_t own_blocks, std::size_t min_blocks, std::size_t wanted,
                                      std::size_t buffer_loads = 1);

/// How often the rank with the most bytes to buffer must empty its buffer for each checkpoint.
std::size_t buffer_loads(std::size_t most_buffered_bytes, std::size_t buffer_bytes, std::size_t checkpoints);

}  // namespace slabio::detail
