#include "exchange/spread.hpp"

#include <algorithm>

namespace slabio::detail {

Mask mask_of(const Box& tile, std::span<const Region> regions) {
    Mask mask(tile);
    for (const Region& region : regions) {
        mask.add(region);
    }
    return mask;
}

Spread Spreads::of(const Box& tile, std::span<const Region> regions) {
    const auto is_same = [&](const Part& part, const Region& region) {
        return part.has_pattern == !region.is_box() && part.pattern.lock() == region.pattern &&
               part.count == region.box.count && part.offset == offset_in(tile, region.box.start);
    };
    for (const Known& each : known_) {
        if (each.tile == tile.count && std::ranges::equal(each.parts, regions, is_same)) {
            return each.spread;
        }
    }
    const Mask mask = mask_of(tile, regions);
    Spread spread{mask.count()};
    mask.for_each_run([&](const Run& /*run*/) { ++spread.runs; });

    constexpr std::size_t most_known = 8;
    constexpr std::size_t most_parts = 2048;
    if (regions.size() <= most_parts) {
        known_.resize(std::min(known_.size(), most_known - 1));
        known_.push_front({tile.count, {}, spread});
        for (const Region& region : regions) {
            known_.front().parts.push_back(
                {offset_in(tile, region.box.start), region.box.count, !region.is_box(), region.pattern});
        }
    }
    return spread;
}

}  // namespace slabio::detail
