#pragma once

#include <cstddef>
#include <vector>

#include <slabio/schema.hpp>
#include <slabio/statistics.hpp>

#include "geometry/box_union.hpp"
#include "geometry/region_sets.hpp"
#include "progress/record.hpp"

namespace slabio::detail {

/// What one variable's settled records add up to. Cells outside a declared triangle count nowhere.
struct Summary {
    std::vector<Region> written;  ///< merged where possible
    std::size_t written_cells = 0;
    std::size_t wanted_cells = 0;
    Statistics stats;

    [[nodiscard]] bool complete() const { return written_cells == wanted_cells; }
};

/// Adds up the statistics of records, and knows how far they hold.
class StatisticsSum {
public:
    /// `cells` of the record count. It `has_more` if others were scanned with them.
    void add(const Record& record, std::size_t cells, bool has_more = false);
    [[nodiscard]] Statistics statistics() const;

private:
    Ranges ranges_{};
    bool scanned_ = false;
    const char* why_bounds_ = nullptr;
    const char* why_unscanned_ = nullptr;
};

/// Adds up one variable's records as they come, and keeps none of them.
class Tally {
public:
    explicit Tally(Triangle triangle) : triangle_(triangle) {}

    void add(const Record& record);
    /// Unites what was added. False if a record revokes or overlaps another, so that the sums mean nothing.
    bool unite(Unions& unions);
    /// After `unite`.
    [[nodiscard]] Summary summary(const Shape& shape) const;

private:
    Triangle triangle_;
    BoxUnion boxes_;
    std::vector<Region> patterned_;
    Union united_;
    std::size_t cells_ = 0;  ///< of all records
    std::size_t cells_in_triangle_ = 0;
    bool may_be_settled_ = true;
    StatisticsSum statistics_;
};

}  // namespace slabio::detail
