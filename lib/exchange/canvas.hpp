#pragma once

#include <cstddef>

#include "geometry/cells.hpp"
#include "geometry/region.hpp"

namespace slabio::detail {

// A canvas holds a box of a tile. The cells of `region` lie in it, and `values` are theirs in C order.

void paint(const std::byte* values, const Region& region, const Cells& canvas);
void lift(const Cells& canvas, const Region& region, std::byte* values);

}  // namespace slabio::detail
