#pragma once

#include <span>
#include <vector>

#include <slabio/shape.hpp>

namespace slabio::detail {

// Both give disjoint boxes that are as long as can be in the last dimension, then in the one before it, and
// so on: the form that makes the fewest runs in a file. Every one of `boxes` must overlap `frame`.

/// The cells of `frame` that lie in any of `boxes`.
std::vector<Box> covered_by(const Box& frame, std::span<const Box> boxes);
/// The cells of `frame` that lie in none of `boxes`.
std::vector<Box> not_covered_by(const Box& frame, std::span<const Box> boxes);

}  // namespace slabio::detail
