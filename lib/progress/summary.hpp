#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <slabio/schema.hpp>
#include <slabio/statistics.hpp>

#include "geometry/region_sets.hpp"
#include "progress/record.hpp"

namespace slabio::detail {

/// What one variable's settled records add up to. Cells outside a declared triangle count nowhere.
struct Summary {
    std::vector<Region> written;  ///< disjoint, and merged where possible
    std::size_t written_cells = 0;
    std::size_t wanted_cells = 0;
    Statistics stats;

    [[nodiscard]] bool complete() const { return written_cells == wanted_cells; }
};

/// The records of one variable of a settled ledger.
std::span<const Record> records_of(const Ledger& settled, std::size_t variable);

Summary summarise(std::span<const Record> settled, const Shape& shape, Triangle triangle, Unions& unions);

}  // namespace slabio::detail
