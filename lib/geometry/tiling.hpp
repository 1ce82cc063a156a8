#pragma once

#include <cstddef>

#include <slabio/shape.hpp>

#include "geometry/boxes.hpp"
#include "support/arithmetic.hpp"

namespace slabio::detail {

/// Steps of up to this size are treated as the rows of a table: they share chunks, and records.
inline constexpr std::size_t tiny_step_bytes = 128;

/// How many chunks an array has; 1 if it is contiguous.
inline std::size_t chunk_count(const Shape& shape, const Shape& chunks) {
    std::size_t product = 1;
    for (std::size_t d = 0; d < chunks.size(); ++d) {
        product *= divide_up(shape[d], chunks[d]);
    }
    return product;
}

/// Cuts an array into tiles: the units that an aggregator owns, merges and writes.
/// A tile is a chunk or, of a larger chunk or a contiguous array, a slab that is one run in the file.
class Tiling {
public:
    /// `chunks` is empty for a contiguous array. No tile has more than `most_cells`.
    Tiling(const Shape& shape, const Shape& chunks, std::size_t most_cells);

    /// The cells of a tile.
    [[nodiscard]] Box box(std::size_t tile) const { return box_at(cell_at(grid_, tile)); }

    [[nodiscard]] const Shape& shape() const { return shape_; }
    [[nodiscard]] const Shape& chunk_shape() const { return chunk_; }
    [[nodiscard]] const Shape& tile_shape() const { return tile_; }
    [[nodiscard]] bool has_whole_chunks() const { return tile_ == chunk_; }
    /// The tile that holds a cell.
    [[nodiscard]] std::size_t tile_of(const Shape& cell) const;
    /// How many cells come before a tile where the chunks are stored in C order.
    [[nodiscard]] std::size_t cells_before(std::size_t tile) const;

    /// How many cells of a fragment follow one another in the file.
    [[nodiscard]] std::size_t run_length(const Box& fragment) const {
        return detail::run_length(fragment.count, chunk_);
    }

    /// Calls `visit(tile, tile's box, fragment)` for each fragment of `piece`: its part in one tile.
    template <class Visit>
    void for_each_fragment(const Box& piece, Visit&& visit) const {
        if (piece.cells() == 0) {
            return;
        }
        const Box touched = tiles_under(piece);
        Shape place = touched.start;
        do {
            const Box tile = box_at(place);
            visit(offset_in(grid_, place), tile, intersection(tile, piece));
        } while (advance(place, touched, place.size()));
    }

private:
    [[nodiscard]] std::size_t place_of(std::size_t index, std::size_t d) const;
    [[nodiscard]] Box tiles_under(const Box& piece) const;
    [[nodiscard]] Box box_at(const Shape& place) const;

    Shape shape_;
    Shape chunk_;
    Shape tile_;
    Shape tiles_a_chunk_;
    Box grid_;
};

/// Cuts `box` into slabs of up to `most_cells` that follow one another in its C order, and visits each.
template <class Visit>
void for_each_slab(const Box& box, std::size_t most_cells, Visit&& visit) {
    Tiling(box.count, {}, most_cells)
        .for_each_fragment(whole(box.count), [&](std::size_t, const Box&, Box slab) {
            for (std::size_t d = 0; d < slab.start.size(); ++d) {
                slab.start[d] += box.start[d];
            }
            visit(static_cast<const Box&>(slab));
        });
}

}  // namespace slabio::detail
