#include "geometry/box_index.hpp"

#include <algorithm>
#include <deque>
#include <span>

namespace slabio::detail {
namespace {

constexpr std::size_t leaf_size = 16;
/// This many trees of one size are rebuilt as one, so a box is sorted only log₈(n) times.
constexpr std::size_t trees_a_merge = 8;

}  // namespace

/// There is a tree for each unit of each digit of the number of leaves, in base 8.
void BoxIndex::catch_up() const {
    const std::size_t leaves = order_.size() / leaf_size;
    while (order_.size() < size()) {
        order_.push_back(static_cast<std::uint32_t>(order_.size()));
    }
    if (size() / leaf_size == leaves) {
        return;
    }
    std::size_t span = leaf_size;
    while (span * trees_a_merge <= size()) {
        span *= trees_a_merge;
    }
    for (std::size_t number = 0, begin = 0; span >= leaf_size; span /= trees_a_merge) {
        for (; begin + span <= size(); ++number, begin += span) {
            if (number >= trees_.size() || trees_[number].end != begin + span) {
                trees_.resize(number);
                trees_.push_back(build(begin, begin + span));
            }
        }
    }
}

BoxIndex::Tree BoxIndex::build(std::size_t begin, std::size_t end) const {
    Tree tree{begin, end};
    // Breadth first, which is the order of the nodes' numbers.
    for (std::deque<Node> open{{0, begin, end}}; !open.empty(); open.pop_front()) {
        const Node node = open.front();
        const std::span<std::uint32_t> members(&order_[node.begin], node.end - node.begin);
        Box bounds = boxes_[members[0]];
        std::size_t axis = 0;
        double most_abreast = 0;
        for (std::size_t d = 0; d < bounds.start.size(); ++d) {
            std::size_t high = 0;
            double lengths = 0;
            for (const std::size_t member : members) {
                bounds.start[d] = std::min(bounds.start[d], boxes_.begin_of(member, d));
                high = std::max(high, boxes_.end_of(member, d));
                lengths += static_cast<double>(boxes_.end_of(member, d) - boxes_.begin_of(member, d));
            }
            bounds.count[d] = high - bounds.start[d];
            // Splitting where the most boxes lie side by side separates long thin boxes too.
            const double abreast = static_cast<double>(bounds.count[d]) / lengths;
            if (abreast > most_abreast) {
                most_abreast = abreast;
                axis = d;
            }
        }
        tree.bounds.push_back(bounds);
        if (members.size() > leaf_size) {
            const std::size_t half = members.size() / 2;
            const auto twice_the_centre = [&](std::size_t member) {
                return bounds.start.empty() ? 0 : boxes_.begin_of(member, axis) + boxes_.end_of(member, axis);
            };
            std::ranges::nth_element(members, members.begin() + static_cast<std::ptrdiff_t>(half), {},
                                     twice_the_centre);
            open.push_back({2 * node.number + 1, node.begin, node.begin + half});
            open.push_back({2 * node.number + 2, node.begin + half, node.end});
        }
    }
    return tree;
}

std::vector<std::size_t> BoxIndex::find(const Box& box, std::size_t most) const {
    std::vector<std::size_t> found;
    if (box.cells() == 0) {
        return found;
    }
    catch_up();
    const auto search = [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end && found.size() < most; ++i) {
            if (boxes_.overlaps(order_[i], box)) {
                found.push_back(order_[i]);
            }
        }
    };
    search(trees_.empty() ? 0 : trees_.back().end, size());
    std::vector<Node> open;
    for (const Tree& tree : trees_) {
        open.push_back({0, tree.begin, tree.end});
        while (!open.empty() && found.size() < most) {
            const Node node = open.back();
            open.pop_back();
            if (!tree.bounds.overlaps(node.number, box)) {
                continue;
            }
            if (node.end - node.begin == leaf_size) {
                search(node.begin, node.end);
            } else {
                const std::size_t middle = (node.begin + node.end) / 2;
                open.push_back({2 * node.number + 1, node.begin, middle});
                open.push_back({2 * node.number + 2, middle, node.end});
            }
        }
    }
    return found;
}

}  // namespace slabio::detail
