#pragma once

#include <functional>
#include <string>
#include <vector>

#include <slabio/writer.hpp>

#include "progress/record.hpp"

namespace slabio::detail {

/// What still holds of one variable's records: disjoint records of written cells. What is left of a partly
/// overwritten record keeps its statistics as bounds, and loses its checksum.
/// Adds the places where two ranks wrote in one epoch to `overlaps`.
std::vector<Record> without_overlaps(std::vector<Record> records, const std::string& variable,
                                     std::vector<Overlap>& overlaps);

/// Of one rank's records, in the order in which it made them: drops each whose cells are all named by later
/// ones that `supersede`.
void drop_superseded(std::vector<Record>& records, const std::function<bool(const Record&)>& supersedes);

}  // namespace slabio::detail
