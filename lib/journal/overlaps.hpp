#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <slabio/writer.hpp>

#include "geometry/cell_set.hpp"
#include "journal/record.hpp"

namespace slabio::detail {

/// What still holds of one variable's records: disjoint records of written cells. What is left of a partly
/// overwritten record keeps its statistics as bounds, and loses its checksum.
/// Adds the places where two ranks wrote in one epoch to `overlaps`.
///
/// Both are only of the records that it `is_asked_about`. With each of those, `records` has all that overlap
/// it.
std::vector<Record> without_overlaps(std::vector<Record> records, const std::string& variable,
                                     const std::function<bool(const Record&)>& is_asked_about,
                                     std::vector<Overlap>& overlaps);

/// For going through records from the latest to the earliest.
class LaterRecords {
public:
    void add(const Record& record) { cells_[record.variable].insert_unless_held(record.region()); }
    /// Whether they name all cells of an earlier one.
    [[nodiscard]] bool supersede(const Record& record) const;

private:
    std::map<std::size_t, CellSet> cells_;  ///< by variable
};

}  // namespace slabio::detail
