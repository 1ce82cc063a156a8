#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <slabio/shape.hpp>

#include "geometry/tiling.hpp"

namespace slabio::detail {

/// What routing needs to know of a variable.
struct Layout {
    Tiling tiling;
    std::size_t cell_bytes;
};

/// The part of a piece that lies in one tile. It travels between ranks as it is.
struct Fragment {
    std::uint64_t tile;
    std::uint32_t variable;
    std::uint32_t bytes;
    /// Two opposite corners, as offsets in the tile: a box in eight bytes.
    std::uint32_t first;
    std::uint32_t last;

    static Fragment of(std::size_t variable, std::size_t tile, const Box& tile_box, const Box& box,
                       std::size_t cell_bytes) {
        Shape corner = box.start;
        for (std::size_t d = 0; d < corner.size(); ++d) {
            corner[d] = end_of(box, d) - 1;
        }
        return {tile, static_cast<std::uint32_t>(variable),
                static_cast<std::uint32_t>(box.cells() * cell_bytes),
                static_cast<std::uint32_t>(offset_in(tile_box, box.start)),
                static_cast<std::uint32_t>(offset_in(tile_box, corner))};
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

/// A fragment and its values, in C order.
struct Parcel {
    Fragment fragment;
    const std::byte* values;
};

/// Where routed data ends up.
class Sink {
public:
    Sink() = default;
    virtual ~Sink() = default;
    Sink(const Sink&) = delete;
    Sink& operator=(const Sink&) = delete;

    /// Called before any data that was put reaches the file or another rank.
    virtual void before_data_leaves() = 0;
    /// An independent write of a box that lies in one tile.
    virtual void write(std::size_t variable, const Box& box, const std::byte* values) = 0;
};

}  // namespace slabio::detail
