#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "geometry/region.hpp"

namespace slabio::detail {

/// The box around regions, of which there is at least one.
Box bounds_of(std::span<const Region> regions);

/// The cells of `region` that lie in none of `others`, as disjoint regions.
std::vector<Region> difference(const Region& region, std::span<const Region> others);

/// Cells that lie in both, if any do: all of them for two boxes, and otherwise the first few.
std::optional<Box> first_common_box(const Region& a, const Region& b);

/// Groups regions, by their numbers, so that no two groups share an index of the first dimension: by step,
/// in a variable that has steps.
std::vector<std::vector<std::size_t>> bands_of(std::span<const Region> regions);

/// Regions, by their numbers, that are best read at once.
struct ReadingGroup {
    Box bounds;
    std::vector<std::size_t> members;
};

/// A box is a group by itself. Ranks' maps and strides interleave, so those that share rows make one.
/// The groups are in the order of their first cells.
std::vector<ReadingGroup> reading_groups(std::span<const Region> regions);

struct Union {
    std::vector<Region> regions;  ///< few, as a rule; they may overlap unless all are boxes
    std::size_t cells = 0;
};

/// Unites regions. The same maps come again in every variable and step, so it remembers what they made.
class Unions {
public:
    Union of(std::span<const Region> regions);

private:
    struct Known {
        std::optional<SharedPattern> pattern;  ///< nothing if it would be larger than the regions' own
        std::size_t cells = 0;
    };

    const Known& known(std::span<const Region> band, const Box& bounds);

    std::map<std::vector<std::uint64_t>, Known> known_;
};

}  // namespace slabio::detail
