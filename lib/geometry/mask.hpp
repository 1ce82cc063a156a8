#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "geometry/region.hpp"
#include "geometry/tiling.hpp"

namespace slabio::detail {

/// A bit for each cell of a box: how regions of any form are compared.
class Mask {
public:
    explicit Mask(const Box& frame);

    /// Returns how many of the region's cells in the frame were not set before.
    std::size_t add(const Region& region);
    /// By its place in the frame's C order.
    void add_cell(std::size_t offset);
    void remove(const Region& region);

    [[nodiscard]] std::size_t count() const { return count_; }

    /// Visits the cells that are set, as ascending runs of the frame's C order.
    template <class Visit>
    void for_each_run(Visit&& visit) const {
        for (std::size_t start = next(0, true); start < cells_;) {
            const std::size_t end = next(start, false);
            visit(Run{start, end - start});
            start = next(end, true);
        }
    }

private:
    /// The first cell from `from` on whose bit is `value`; the number of cells if there is none.
    [[nodiscard]] std::size_t next(std::size_t from, bool value) const;
    template <class Change>
    void apply(const Region& region, Change change);

    Box frame_;
    std::size_t cells_;
    std::vector<std::uint64_t> words_;
    std::size_t count_ = 0;
};

/// Cuts a box into runs of it that are small enough for a mask, and calls `visit(window, its offset)`.
template <class Visit>
void for_each_window(const Box& box, Visit&& visit) {
    constexpr std::size_t window_cells = std::size_t{1} << 22U;
    for_each_slab(box, window_cells, [&](const Box& window) { visit(window, offset_in(box, window.start)); });
}

}  // namespace slabio::detail
