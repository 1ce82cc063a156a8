#pragma once

// A large box's fragments interleave in its memory, and its checksum needs the values in their order. So the
// box is read once, from start to end, and each stretch goes to all of its fragments and through the scan
// while it is in the cache. The unit is a *band*: the part of the box in one layer of tiles.

#include <functional>
#include <span>

#include "exchange/fragment.hpp"
#include "geometry/cells.hpp"

namespace slabio::detail {

/// Whether a piece is large enough to be copied like that, and of a form that can be.
bool is_copied_in_bands(const Piece& piece, const Layout& layout);

/// Visits a piece's bands in its order. They keep its passage.
void for_each_band(const Piece& piece, const Tiling& tiling, const std::function<void(Piece)>& visit);

/// Copies a band to its fragments' `targets`, past the cache, and takes it through its passage.
void copy_band(const Piece& band, std::span<const Cells> targets, Scratch& scratch, Profile& profile);

}  // namespace slabio::detail
