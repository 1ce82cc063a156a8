#pragma once

#include <cstddef>

#include <slabio/schema.hpp>
#include <slabio/shape.hpp>

#include "geometry/region.hpp"

namespace slabio::detail {

/// The part of one row of `box` that lies in the triangle; it may be empty.
Box row_in(Triangle triangle, const Box& box, std::size_t row);

/// How many cells of `box` lie in the triangle; all of them for `Triangle::none`.
std::size_t cells_in(Triangle triangle, const Box& box);
std::size_t cells_in(Triangle triangle, const Region& region);

}  // namespace slabio::detail
