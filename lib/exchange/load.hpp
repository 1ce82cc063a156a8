#pragma once

#include <functional>
#include <span>
#include <vector>

#include "exchange/decisions.hpp"

namespace slabio::detail {

/// Takes pieces off the front of a batch until they make a load, and gives its slices in the file's order.
/// Those that go direct are handed to `direct` instead, unless they would overtake others of their tile.
std::vector<Slice> next_load(std::span<const Piece>& pieces, const std::vector<Layout>& layouts,
                             const std::function<void(const Slice&)>& direct);

}  // namespace slabio::detail
