#include "progress/plan.hpp"

#include <algorithm>

namespace slabio::detail {

bool Plan::Before::operator()(const Place& a, const Place& b) const {
    if (a.first != b.first) {
        return a.first < b.first;
    }
    const bool same_start = a.second.start == b.second.start;
    const Shape& x = same_start ? a.second.count : a.second.start;
    const Shape& y = same_start ? b.second.count : b.second.start;
    return std::lexicographical_compare(x.begin(), x.end(), y.begin(), y.end());
}

void Plan::add(std::size_t variable, const Box& box, Block block) {
    take(variable, box);
    largest_buffered_bytes_ = std::max(largest_buffered_bytes_, block.buffered_bytes);
    buffered_bytes_ += block.buffered_bytes;
    blocks_.emplace(Place(variable, box), std::move(block));
}

const Plan::Block* Plan::find(std::size_t variable, const Region& region) const {
    const auto found = region.is_box() ? blocks_.find(Place(variable, region.box)) : blocks_.end();
    return found == blocks_.end() ? nullptr : &found->second;
}

bool Plan::take(std::size_t variable, const Box& box) {
    const auto node = blocks_.extract(Place(variable, box));
    buffered_bytes_ -= node.empty() ? 0 : node.mapped().buffered_bytes;
    return !node.empty();
}

void Plan::drop_from_step(std::size_t variable, std::size_t step) {
    for (auto next = blocks_.begin(); next != blocks_.end();) {
        const Place place = (next++)->first;
        if (place.first == variable && end_of(place.second, 0) > step) {
            take(variable, place.second);
        }
    }
}

}  // namespace slabio::detail
