#include "geometry/packed.hpp"

namespace slabio::detail {

void PackedBoxes::push_back(const Box& box) {
    dimensions_ = box.start.size();
    if (low_.capacity() < low_.size() + 2 * dimensions_) {  // Doubling would waste too much.
        low_.reserve(low_.size() + low_.size() / 4 + 2 * dimensions_);
    }
    for (std::size_t d = 0; d < dimensions_; ++d) {
        for (const std::size_t index : {box.start[d], box.start[d] + box.count[d]}) {
            low_.push_back(static_cast<std::uint32_t>(index));
            if (index > UINT32_MAX || !high_.empty()) {
                high_.resize(low_.size());
                high_.back() = static_cast<std::uint32_t>(index >> 32U);
            }
        }
    }
    ++size_;
}

Box PackedBoxes::operator[](std::size_t number) const {
    Box box;
    for (std::size_t d = 0; d < dimensions_; ++d) {
        box.start.push_back(begin_of(number, d));
        box.count.push_back(end_of(number, d) - box.start[d]);
    }
    return box;
}

bool PackedBoxes::overlaps(std::size_t number, const Box& box) const {
    for (std::size_t d = 0; d < dimensions_; ++d) {
        if (begin_of(number, d) >= box.start[d] + box.count[d] || box.start[d] >= end_of(number, d)) {
            return false;
        }
    }
    return true;
}

void PackedPatterns::set(std::size_t number, const SharedPattern& pattern) {
    if (!pattern) {
        return;
    }
    const auto [entry, is_new] =
        known_.try_emplace(pattern.get(), static_cast<std::uint32_t>(distinct_.size() + 1));
    if (is_new) {
        distinct_.push_back(pattern);
    }
    places_.resize(number + 1);
    places_.back() = entry->second;
}

}  // namespace slabio::detail
