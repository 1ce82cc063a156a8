#pragma once

#include <optional>
#include <vector>

#include <slabio/schema.hpp>

#include "geometry/coverage.hpp"

namespace slabio::detail {

// What is missing of a variable: cells that are not written, and not outside its triangle. A box that
// crosses the diagonal is given whole.

/// As disjoint boxes.
std::vector<Box> gaps_in(const Box& box, const Coverage& written, Triangle triangle);
/// Any one, if there is one.
std::optional<Box> a_gap_in(const Region& region, const Coverage& written, Triangle triangle);

}  // namespace slabio::detail
