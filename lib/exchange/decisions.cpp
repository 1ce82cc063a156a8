#include "exchange/decisions.hpp"

#include <algorithm>

namespace slabio::detail {
namespace {

/// From this length on, merging runs saves less than the copies cost. Below it, the exchange also wins by
/// evening out the ranks' shares of the writing.
constexpr std::size_t long_run_bytes = 256 * kibibyte;

}  // namespace

Layout layout_of(const Shape& shape, const Shape& chunks, std::size_t cell_bytes, std::size_t stripe_bytes) {
    const bool striped = chunks.empty() && stripe_bytes > 0;
    const std::size_t bytes =
        striped ? std::clamp(stripe_bytes, long_run_bytes, tile_bytes_limit) : tile_bytes_limit;
    return {Tiling(shape, chunks, bytes / cell_bytes), cell_bytes};
}

bool goes_direct(Route route, const Layout& layout, const Box& tile, const Box& fragment) {
    if (route != Route::automatic) {
        return route == Route::direct;
    }
    return fragment == tile || layout.tiling.run_length(fragment) * layout.cell_bytes >= long_run_bytes;
}

Aggregators::Aggregators(int ranks, std::optional<std::size_t> wanted)
    : ranks_(static_cast<std::size_t>(ranks)), count_(std::min(wanted.value_or(ranks_), ranks_)) {}

std::vector<std::size_t> round_ends(std::span<const Parcel> parcels, const RoundLimit& limit) {
    std::vector<std::size_t> ends;
    for (std::size_t begin = 0; begin < parcels.size(); begin = ends.back()) {
        std::size_t end = begin + 1;
        std::size_t tile_begin = begin;
        for (std::size_t bytes = parcels[begin].fragment.bytes; end < parcels.size(); ++end) {
            const Fragment& next = parcels[end].fragment;
            tile_begin = next.in_tile_of(parcels[end - 1].fragment) ? tile_begin : end;
            bytes += next.bytes;
            if (bytes > limit.bytes || end - begin >= limit.fragments) {
                end = tile_begin > begin ? tile_begin : end;
                break;
            }
        }
        ends.push_back(end);
    }
    return ends;
}

}  // namespace slabio::detail
