#pragma once

#include <cstddef>

#include "geometry/cells.hpp"
#include "geometry/region.hpp"

namespace slabio::detail {

// A tile buffer holds a box of a tile. The cells of `region` lie in it, and `values` are theirs in C order.

void scatter_into_tile(const std::byte* values, const Region& region, const Cells& tile_buffer);
void gather_from_tile(const Cells& tile_buffer, const Region& region, std::byte* values);
/// Sets the cells of some regions to a value. A part of a cell stands for its repeats.
void fill_regions(const Cells& cells, std::span<const Region> regions, std::span<const std::byte> value);

}  // namespace slabio::detail
