#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <slabio/settings.hpp>

#include "exchange/fragment.hpp"
#include "support/arithmetic.hpp"

namespace slabio::detail {

/// No tile is larger, which bounds every write and the memory for merging.
inline constexpr std::size_t tile_bytes_limit = 4 * mebibyte;
/// What keeping track of a buffered fragment takes, on its rank and its aggregator; charged to the buffer.
inline constexpr std::size_t fragment_overhead = 160;

/// A variable's tiles. A contiguous one's follow the file system's stripes, if their size is known.
Layout layout_of(const Shape& shape, const Shape& chunks, std::size_t cell_bytes,
                 std::size_t stripe_bytes = 0);

/// Whether a fragment is written at once, or waits to be merged with its neighbours.
bool goes_direct(Route route, const Layout& layout, const Box& tile, const Box& fragment);

/// Who writes which tile: the tiles are dealt in turn to aggregators that are spread evenly over the ranks.
class Aggregators {
public:
    /// By default every rank is one.
    Aggregators(int ranks, std::optional<std::size_t> wanted);

    [[nodiscard]] int owner(std::size_t variable, std::size_t tile) const {
        return static_cast<int>((variable + tile) % count_ * ranks_ / count_);
    }

private:
    std::size_t ranks_;
    std::size_t count_;
};

/// The most that an aggregator takes in one round.
struct RoundLimit {
    std::size_t bytes = 2 * tile_bytes_limit;
    std::size_t fragments = 16384;
};

/// Cuts fragments in the file's order into rounds, and gives where each ends.
/// A tile is cut only if it is over the limit by itself, since its parts could not be merged.
std::vector<std::size_t> round_ends(std::span<const Parcel> parcels, const RoundLimit& limit = {});

}  // namespace slabio::detail
