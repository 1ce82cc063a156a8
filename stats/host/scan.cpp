#include "scan.hpp"

#include <omp.h>

#include <atomic>
#include <memory>
#include <vector>

namespace slabio::stats {
namespace {

/// Starting a thread costs about as much as scanning a tenth of this.
constexpr std::size_t least_bytes_a_thread = std::size_t{2} << 20U;
/// Threads that are running take shares of a size between these. Large ones suit the prefetcher.
constexpr std::size_t least_share_bytes = 4 * stretch_bytes;
constexpr std::size_t most_share_bytes = 64 * stretch_bytes;

}  // namespace

std::size_t team_for(std::size_t bytes, std::size_t threads) {
    return std::max<std::size_t>(1, std::min(threads, bytes / least_bytes_a_thread));
}

Tallies scan_in_threads(const Numbers& numbers, std::size_t bytes, const Fetch& fetch, std::size_t team,
                        const std::function<void()>& aside) {
    team = std::max<std::size_t>(1, std::min(team, bytes / least_share_bytes));
    const std::size_t share =
        std::clamp(bytes / team / 4 / stretch_bytes * stretch_bytes, least_share_bytes, most_share_bytes);
    const auto rooms = std::make_unique_for_overwrite<std::byte[]>(team * stretch_bytes);
    std::vector<Tallies> members(team);
    std::atomic<std::size_t> next = 0;
    const int threads = static_cast<int>(team);
#pragma omp parallel num_threads(threads)
    {
        const auto member = static_cast<std::size_t>(omp_get_thread_num());
        if (member == 0 && aside) {
            aside();
        }
        Tallies own;
        for (std::size_t begin = next.fetch_add(share); begin < bytes; begin = next.fetch_add(share)) {
            for (std::size_t from = begin; from < std::min(bytes, begin + share); from += stretch_bytes) {
                const std::size_t size = std::min(stretch_bytes, bytes - from);
                add(own, scan(numbers, fetch(from, size, &rooms[member * stretch_bytes]), size));
            }
        }
        members[member] = own;
    }
    Tallies total;
    for (const Tallies& each : members) {
        add(total, each);
    }
    return total;
}

}  // namespace slabio::stats
