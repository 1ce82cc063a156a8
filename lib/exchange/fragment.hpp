#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "geometry/tiling.hpp"
#include "pieces/piece.hpp"
#include "support/profile.hpp"

namespace slabio::detail {

/// What routing needs to know of a variable.
struct Layout {
    Tiling tiling;
    Type type;
    bool has_steps = false;
    bool compressed = false;            ///< then a tile is a chunk
    std::size_t domain_bytes = 0;       ///< 0: a tile
    std::optional<std::size_t> turn{};  ///< where the dealing of its domains starts; by default, its number

    [[nodiscard]] std::size_t cell_bytes() const { return size_of(type); }
    /// Tiles of one domain have one aggregator: those that start in one stripe, say.
    [[nodiscard]] std::size_t domain_of(std::size_t tile) const {
        const bool shares = domain_bytes > tiling.tile_shape().cells() * cell_bytes() && !compressed;
        return shares ? tiling.cells_before(tile) * cell_bytes() / domain_bytes : tile;
    }
};

/// The part of a piece that lies in one tile. It travels between ranks as it is.
struct Fragment {
    std::uint64_t tile;
    std::uint32_t variable;
    std::uint32_t bytes;
    /// Two opposite corners, as offsets in the tile: a box in eight bytes.
    std::uint32_t first;
    std::uint32_t last;

    static Fragment of(std::size_t variable, std::size_t tile, const Box& tile_box, const Region& region,
                       std::size_t cell_bytes) {
        return {tile, static_cast<std::uint32_t>(variable),
                static_cast<std::uint32_t>(region.cells() * cell_bytes),
                static_cast<std::uint32_t>(offset_in(tile_box, region.box.start)),
                static_cast<std::uint32_t>(offset_in(tile_box, last_cell(region.box)))};
    }

    [[nodiscard]] Box box(const Box& tile_box) const {
        Box result{cell_at(tile_box, first), cell_at(tile_box, last)};
        for (std::size_t d = 0; d < result.start.size(); ++d) {
            result.count[d] += 1 - result.start[d];
        }
        return result;
    }

    [[nodiscard]] bool in_tile_of(const Fragment& other) const {
        return variable == other.variable && tile == other.tile;
    }

    /// The order of the file.
    [[nodiscard]] bool in_tile_before(const Fragment& other) const {
        return variable != other.variable ? variable < other.variable : tile < other.tile;
    }
};

/// A fragment, and where its values are, in C order.
struct Slice {
    Fragment fragment;
    SharedPattern pattern{};  ///< which cells of the fragment's box it has
    Memory memory{};

    [[nodiscard]] Region region(const Box& tile_box) const { return {fragment.box(tile_box), pattern}; }
};

/// Calls `visit(slice, its tile's box)` for each fragment of a piece. The slices refer to its memory.
void for_each_slice(const Piece& piece, const Layout& layout,
                    const std::function<void(const Slice&, const Box&)>& visit);

/// Into the file's order. Those of one tile stay in the order in which they came.
void sort_by_tile(std::vector<Slice>& slices);

/// The stretch of slices, which are not none, that lie in the first one's tile.
std::span<const Slice> first_tile_of(std::span<const Slice> slices);
/// Calls `visit` with each stretch of slices that lie in one tile.
void for_each_tile(std::span<const Slice> slices, const std::function<void(std::span<const Slice>)>& visit);

}  // namespace slabio::detail
