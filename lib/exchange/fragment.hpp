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
    bool collective = false;  ///< its aggregators write together, through MPI-IO or because it is compressed
    bool compressed = false;  ///< then a tile is a chunk, and is written only whole
    std::size_t domain_bytes = 0;  ///< 0: a tile
    bool is_in_memory = false;     ///< the file system is
    bool has_few_writers = false;  ///< only the aggregators are to open the file
    bool is_incoherent = false;
    bool starts_blank = false;          ///< a cell that this run has not written holds nothing worth keeping
    std::optional<std::size_t> turn{};  ///< where the dealing of its domains starts; by default, its number
    bool has_cheap_steps = false;       ///< writing one costs less than an exchange would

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
struct Parcel {
    Fragment fragment;
    SharedPattern pattern{};  ///< which cells of the fragment's box it has
    Memory memory{};
    std::size_t spilled_at = 0;  ///< if the memory is empty: the values' place in the scratch file
    Passage* passage = nullptr;  ///< that the values have yet to go through
    SharedBytes owner{};         ///< of the memory, if that is the writer's buffer
    bool is_lent = false;        ///< the program made the values there, and they have not moved since

    [[nodiscard]] Region region(const Box& tile_box) const { return {fragment.box(tile_box), pattern}; }

    /// Where its values are if they lie end to end in the host's memory, or else null.
    [[nodiscard]] std::byte* place() const;
    /// Copies its values, which are then there.
    void move_to(std::byte* room, Profile& profile);
    /// To be called before values that have a `place` are used there.
    void leave_in_place();
};

/// Calls `visit(parcel, its tile's box)` for each fragment of a piece. The parcels refer to its memory.
void for_each_parcel(const Piece& piece, const Layout& layout,
                     const std::function<void(const Parcel&, const Box&)>& visit);

/// Into the file's order. Those of one tile stay in the order in which they came.
void sort_by_tile(std::vector<Parcel>& parcels);

/// The stretch of parcels, which are not none, that lie in the first one's tile.
std::span<const Parcel> first_tile_of(std::span<const Parcel> parcels);
/// Calls `visit` with each stretch of parcels that lie in one tile.
void for_each_tile(std::span<const Parcel> parcels,
                   const std::function<void(std::span<const Parcel>)>& visit);

}  // namespace slabio::detail
