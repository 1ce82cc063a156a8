#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <slabio/schema.hpp>

#include "geometry/box_index.hpp"
#include "geometry/region.hpp"
#include "geometry/region_sets.hpp"

namespace slabio::detail {

/// A set of an array's cells: those that are written, say. It takes a few bytes for each region that is
/// inserted, until they are united.
class CellSet {
public:
    CellSet() = default;
    explicit CellSet(std::span<const Region> regions);

    void insert(const Region& region);
    /// The same, but a set to which the same cells keep coming stops growing.
    void insert_unless_held(const Region& region);
    /// Takes as few regions as it can for the same cells, and gives the number of those.
    std::size_t unite(Unions& unions);
    /// The same, if the regions have doubled in number since it was last done. Steps that follow one another
    /// and have the same pattern, as under a land mask, then take the room of one.
    void unite_if_scattered(Unions& unions);
    /// Drops the cells whose first index is `step` or more.
    void drop_from_step(std::size_t step);

    [[nodiscard]] bool empty() const { return index_.size() == 0; }
    [[nodiscard]] std::size_t region_count() const { return index_.size(); }
    /// Quick, and errs only towards yes.
    [[nodiscard]] bool may_overlap(const Box& box) const { return index_.overlaps(box); }
    /// Quick, and errs only towards no.
    [[nodiscard]] bool surely_covers(const Box& box) const;
    /// Quick: whether it was inserted, or lies in a box that was.
    [[nodiscard]] bool holds_as_one(const Region& region) const;
    /// Of an array of this shape: the first row from `first` on that lacks a cell, or else `end`.
    [[nodiscard]] std::size_t end_of_whole_rows(const Shape& shape, std::size_t first, std::size_t end) const;
    /// The cells of `region` that are not in the set, as disjoint regions.
    [[nodiscard]] std::vector<Region> holes_in(const Region& region) const;

    /// The cells of `box` that are, or are not, in the set, as disjoint boxes.
    [[nodiscard]] std::vector<Box> covered(const Box& box) const;
    [[nodiscard]] std::vector<Box> uncovered(const Box& box) const;

    /// Regions that make up the set, and may overlap: all, or those whose boxes overlap one.
    [[nodiscard]] std::vector<Region> regions() const;
    [[nodiscard]] std::vector<Region> regions_over(const Box& box) const;

private:
    /// A *series* is a region of one row that is repeated in the next rows; its entry has the box around all.
    /// Gives what the entry has in this row if it is a series, and otherwise all of it.
    [[nodiscard]] Region entry(std::size_t number, std::size_t row) const;
    /// Adds the entry, or the regions of a series that lie in the rows of `box`.
    void add_regions(std::size_t number, const Box& box, std::vector<Region>& regions) const;

    struct Split {
        std::vector<Region> series;
        std::vector<Region> others;
    };
    /// Keeps as series only the rows in which no other region lies, since those need not be united again.
    [[nodiscard]] Split split_off_settled_rows() const;
    /// Becomes these series and regions, and joins to the series those regions that continue or begin one.
    void assign(std::vector<Region> series, std::span<const Region> regions);

    std::size_t united_ = 0;  ///< how many regions that left
    std::size_t series_ = 0;  ///< so many entries, the first, are series

    BoxIndex index_;
    PackedPatterns patterns_;              ///< by the index's numbers
    mutable std::size_t last_holder_ = 0;  ///< the next box asked about most often lies in it too
};

// What is missing of a variable: cells that are not written, and not outside its triangle. A box that
// crosses the diagonal is given whole.

/// As disjoint boxes.
std::vector<Box> gaps_in(const Box& box, const CellSet& written, Triangle triangle);
/// Any one, if there is one.
std::optional<Box> a_gap_in(const Region& region, const CellSet& written, Triangle triangle);

}  // namespace slabio::detail
