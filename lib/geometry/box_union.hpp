#pragma once

#include "geometry/packed.hpp"

namespace slabio::detail {

/// As `covered_by` gives it, but in little time and memory for millions of boxes. None of them is empty.
std::vector<Box> union_of(const PackedBoxes& boxes);

}  // namespace slabio::detail
