#pragma once

// Lists of boxes and patterns, for where there is one of each for every record.

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "geometry/region.hpp"

namespace slabio::detail {

/// Boxes of one number of dimensions. Each of those takes 8 bytes, or 16 once any index has passed 32 bits.
class PackedBoxes {
public:
    void push_back(const Box& box);

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::size_t dimensions() const { return dimensions_; }
    [[nodiscard]] Box operator[](std::size_t number) const;
    [[nodiscard]] std::size_t begin_of(std::size_t number, std::size_t d) const {
        return corner(2 * (number * dimensions_ + d));
    }
    [[nodiscard]] std::size_t end_of(std::size_t number, std::size_t d) const {
        return corner(2 * (number * dimensions_ + d) + 1);
    }
    /// Neither box is empty.
    [[nodiscard]] bool overlaps(std::size_t number, const Box& box) const;

private:
    [[nodiscard]] std::size_t corner(std::size_t place) const {
        return low_[place] | (high_.empty() ? 0 : std::size_t{high_[place]} << 32U);
    }

    std::size_t dimensions_ = 0;
    std::size_t size_ = 0;
    std::vector<std::uint32_t> low_;
    std::vector<std::uint32_t> high_;
};

/// Patterns, of which many are null or the same. Nulls at the end take no memory.
class PackedPatterns {
public:
    /// `number` is greater than any before.
    void set(std::size_t number, const SharedPattern& pattern);
    [[nodiscard]] bool are_all_null() const { return places_.empty(); }
    [[nodiscard]] SharedPattern operator[](std::size_t number) const {
        return number < places_.size() && places_[number] > 0 ? distinct_[places_[number] - 1] : nullptr;
    }

private:
    std::vector<std::uint32_t> places_;  ///< in `distinct_`, from 1
    std::vector<SharedPattern> distinct_;
    std::unordered_map<const Pattern*, std::uint32_t> known_;
};

}  // namespace slabio::detail
