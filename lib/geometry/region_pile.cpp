#include "geometry/region_pile.hpp"

namespace slabio::detail {

void RegionPile::add(const Box& box, const SharedPattern& pattern) {
    patterns_.set(patterned_.size(), pattern);
    pattern ? patterned_.push_back(box) : boxes_.add(box);
}

Union RegionPile::united(Unions& unions, std::span<const Region> others) const {
    std::vector<Region> regions;
    for (std::size_t i = 0; i < patterned_.size(); ++i) {
        regions.push_back({patterned_[i], patterns_[i]});
    }
    if (regions.empty()) {
        for (const Box& box : boxes_.united()) {
            regions.push_back({box});
        }
    } else {
        // United, they could span many steps, and all those would have to be compared at once.
        for (std::size_t i = 0; i < boxes_.size(); ++i) {
            regions.push_back({boxes_[i]});
        }
    }
    regions.insert(regions.end(), others.begin(), others.end());
    return unions.of(regions);
}

}  // namespace slabio::detail
