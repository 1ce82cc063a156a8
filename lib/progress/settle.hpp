#pragma once

#include <vector>

#include <slabio/writer.hpp>

#include "geometry/region_sets.hpp"
#include "progress/record.hpp"

namespace slabio::detail {

/// Replaces the ledger's records by what still holds of them: disjoint records of written cells, by variable.
/// What is left of a partly overwritten record keeps its statistics as bounds, and loses its checksum.
/// Returns the places where two ranks wrote in one epoch.
std::vector<Overlap> settle(Ledger& ledger, Unions& unions);

}  // namespace slabio::detail
