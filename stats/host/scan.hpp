#pragma once

#include <cstddef>
#include <functional>

#include "../tally.hpp"

namespace slabio::stats {

/// Tallies `bytes` of whole cells, at any alignment, with the best instruction set that this processor has.
Tallies scan(const Numbers& numbers, const std::byte* values, std::size_t bytes);

/// Memory is scanned this much at a time: after a copy or a checksum it is still in the cache.
inline constexpr std::size_t stretch_bytes = std::size_t{64} << 10U;

/// How many of `threads` are worth starting for a block of this size.
std::size_t team_for(std::size_t bytes, std::size_t threads);

/// Gives `size` bytes of a sequence from `from` on, end to end: where they are, or where it has copied them.
/// `room` holds that many. Threads call it at once, for different bytes.
using Fetch = std::function<const std::byte*(std::size_t from, std::size_t size, std::byte* room)>;

/// Tallies a sequence on up to `team` threads, one of which first runs `aside`, if there is one.
/// Neither function may throw.
Tallies scan_in_threads(const Numbers& numbers, std::size_t bytes, const Fetch& fetch, std::size_t team,
                        const std::function<void()>& aside = {});

}  // namespace slabio::stats
