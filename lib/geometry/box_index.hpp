#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "geometry/packed.hpp"

namespace slabio::detail {

/// A growing set of boxes, none empty, that finds those overlapping a box in about logarithmic time,
/// whatever the order in which they came. It sorts them only once it is searched.
class BoxIndex {
public:
    /// Boxes are numbered as they come, from 0.
    void insert(const Box& box) { boxes_.push_back(box); }

    [[nodiscard]] std::size_t size() const { return boxes_.size(); }
    [[nodiscard]] const PackedBoxes& boxes() const { return boxes_; }
    Box operator[](std::size_t number) const { return boxes_[number]; }

    /// The numbers of the boxes that overlap `box`, `most` of them at most.
    [[nodiscard]] std::vector<std::size_t> find(const Box& box, std::size_t most = SIZE_MAX) const;
    [[nodiscard]] bool overlaps(const Box& box) const { return !find(box, 1).empty(); }

private:
    /// A balanced tree of bounding boxes, in heap order, over a stretch of `order_`.
    struct Tree {
        std::size_t begin = 0;
        std::size_t end = 0;
        PackedBoxes bounds{};
    };
    /// A node of a tree, and the stretch of `order_` under it.
    struct Node {
        std::size_t number;
        std::size_t begin;
        std::size_t end;
    };

    void catch_up() const;
    Tree build(std::size_t begin, std::size_t end) const;

    PackedBoxes boxes_;
    mutable std::vector<std::uint32_t> order_;
    mutable std::vector<Tree> trees_;  ///< from large to small; the newest few boxes are in none
};

}  // namespace slabio::detail
