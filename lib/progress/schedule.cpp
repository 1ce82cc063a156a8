#include "progress/schedule.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace slabio::detail {

std::vector<Stop> checkpoint_schedule(std::size_t own_blocks, std::size_t min_blocks, std::size_t wanted,
                                      std::size_t buffer_loads) {
    const std::size_t collective = std::min(wanted, min_blocks);
    const std::size_t parts = std::max<std::size_t>(1, std::min(buffer_loads, min_blocks / wanted));
    const std::size_t count = std::min(wanted, own_blocks) * parts;
    std::vector<Stop> stops;
    for (std::size_t i = 1; i <= count; ++i) {
        const bool joins = i * collective / count > (i - 1) * collective / count;
        const Stop::Kind otherwise = parts > 1 ? Stop::Kind::exchange : Stop::Kind::independent;
        stops.push_back({divide_up(i * own_blocks, count), joins ? Stop::Kind::collective : otherwise});
    }
    return stops;
}

std::size_t buffer_loads(std::size_t most_buffered_bytes, std::size_t buffer_bytes, std::size_t checkpoints) {
    // Stops are spread by the number of blocks, whose sizes vary: plan on a third of the buffer to spare.
    return divide_up(most_buffered_bytes / checkpoints, buffer_bytes - buffer_bytes / 3);
}

}  // namespace slabio::detail
