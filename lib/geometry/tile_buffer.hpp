#pragma once

#include <cstddef>

#include "geometry/cells.hpp"
#include "geometry/region.hpp"

namespace slabio::detail {

// A tile buffer holds a box of a tile. The cells of `region` lie in it, and `values` are theirs in C order.

void scatter_into_tile(const std::byte* values, const Region& region, const Cells& tile_buffer);
void gather_from_tile(const Cells& tile_buffer, const Region& region, std::byte* values);

}  // namespace slabio::detail
