#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "geometry/mask.hpp"
#include "geometry/region.hpp"

namespace slabio::detail {

Mask mask_of(const Box& tile, std::span<const Region> regions);

/// How some regions, taken together, lie in their tile's C order.
struct Spread {
    std::size_t cells = 0;
    std::size_t runs = 0;
};

/// Works out spreads, which takes a pass over all runs. Many variables share their maps, so it remembers the
/// last few.
class Spreads {
public:
    Spread of(const Box& tile, std::span<const Region> regions);

private:
    struct Part {
        std::size_t offset;  ///< of its box in the tile
        Shape count;
        bool has_pattern;
        std::weak_ptr<const Pattern> pattern;
    };
    struct Known {
        Shape tile;
        std::vector<Part> parts;
        Spread spread;
    };

    std::deque<Known> known_;
};

}  // namespace slabio::detail
