#include "geometry/tiling.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace slabio::detail {

Tiling::Tiling(const Shape& shape, const Shape& chunks, std::size_t most_cells)
    : shape_(shape),
      chunk_(chunks.empty() ? shape : chunks),
      tile_(shape),
      tiles_a_chunk_(shape),
      grid_(whole(shape)) {
    for (std::size_t d = shape.size(); d-- > 0;) {
        chunk_[d] = std::max<std::size_t>(chunk_[d], 1);
        tile_[d] = std::clamp<std::size_t>(most_cells, 1, chunk_[d]);
        most_cells /= chunk_[d];
        tiles_a_chunk_[d] = divide_up(chunk_[d], tile_[d]);
        grid_.count[d] = divide_up(shape[d], chunk_[d]) * tiles_a_chunk_[d];
    }
}

std::size_t Tiling::place_of(std::size_t index, std::size_t d) const {
    return index / chunk_[d] * tiles_a_chunk_[d] + index % chunk_[d] / tile_[d];
}

std::size_t Tiling::tile_of(const Shape& cell) const {
    std::size_t tile = 0;
    for (std::size_t d = 0; d < cell.size(); ++d) {
        tile = tile * grid_.count[d] + place_of(cell[d], d);
    }
    return tile;
}

std::size_t Tiling::cells_before(std::size_t tile) const {
    const Shape corner = box(tile).start;
    std::size_t chunks = 0;
    std::size_t within = 0;
    for (std::size_t d = 0; d < corner.size(); ++d) {
        chunks = chunks * divide_up(shape_[d], chunk_[d]) + corner[d] / chunk_[d];
        within = within * chunk_[d] + corner[d] % chunk_[d];
    }
    return chunks * chunk_.cells() + within;
}

Box Tiling::tiles_under(const Box& piece) const {
    Box touched = piece;
    for (std::size_t d = 0; d < shape_.size(); ++d) {
        touched.start[d] = place_of(piece.start[d], d);
        touched.count[d] = place_of(end_of(piece, d) - 1, d) + 1 - touched.start[d];
    }
    return touched;
}

Box Tiling::box_at(const Shape& place) const {
    Box tile{place, place};
    for (std::size_t d = 0; d < shape_.size(); ++d) {
        const std::size_t within = place[d] % tiles_a_chunk_[d] * tile_[d];
        tile.start[d] = place[d] / tiles_a_chunk_[d] * chunk_[d] + within;
        tile.count[d] = std::min({tile_[d], chunk_[d] - within, shape_[d] - tile.start[d]});
    }
    return tile;
}

}  // namespace slabio::detail
