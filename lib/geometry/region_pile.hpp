#pragma once

#include <span>

#include "geometry/box_union.hpp"
#include "geometry/packed.hpp"
#include "geometry/region_sets.hpp"

namespace slabio::detail {

/// Many regions of one array that wait to be united, in a few bytes each.
class RegionPile {
public:
    void add(const Box& box, const SharedPattern& pattern);

    [[nodiscard]] bool empty() const { return boxes_.size() == 0 && patterned_.size() == 0; }
    /// Their union, and that of the `others`.
    [[nodiscard]] Union united(Unions& unions, std::span<const Region> others = {}) const;

private:
    BoxUnion boxes_;
    PackedBoxes patterned_;
    PackedPatterns patterns_;  ///< of those
};

}  // namespace slabio::detail
