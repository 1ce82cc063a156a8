#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include <slabio/shape.hpp>

namespace slabio::detail {

/// Unites many boxes in little time and memory. The blocks of a decomposition share their edges, so a box is
/// kept as the numbers of its edges, and the union is found on the coarse grid that they draw.
class BoxUnion {
public:
    /// Not empty, and with as many dimensions as the others.
    void add(const Box& box);

    [[nodiscard]] std::size_t size() const { return size_; }
    /// The boxes as they came.
    [[nodiscard]] Box operator[](std::size_t number) const;
    /// As `covered_by` gives it.
    [[nodiscard]] std::vector<Box> united() const;

private:
    struct Axis {
        std::uint32_t number_of(std::size_t edge);

        std::vector<std::size_t> edges;  ///< by number
        std::unordered_map<std::size_t, std::uint32_t> numbers;
        std::vector<std::uint32_t>
            known;  ///< the same as a table, by edge, as far as they lie close enough for one
    };

    /// Nothing if the grid is too fine, or the boxes lie on one another many times over.
    [[nodiscard]] std::optional<std::vector<Box>> runs_on_grid() const;

    std::vector<Axis> axes_;
    std::deque<std::uint32_t> corners_;  ///< for each box and axis: its two edges
    std::size_t size_ = 0;
};

}  // namespace slabio::detail
