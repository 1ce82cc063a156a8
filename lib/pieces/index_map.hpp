#pragma once

#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include <slabio/selection.hpp>

#include "geometry/region.hpp"
#include "geometry/tiling.hpp"
#include "pieces/memory.hpp"

namespace slabio::detail {

/// The part of a map that lies in one tile.
struct MapCut {
    Box box;                ///< the tile, or its part in the map's step
    SharedPattern pattern;  ///< of that box; its runs repeat cells if the map does
    std::vector<Pick> picks;
};

/// An index map in the file's order.
class MapAnalysis {
public:
    explicit MapAnalysis(const std::vector<Run>& runs);

    [[nodiscard]] std::size_t size() const { return size_; }
    /// Null if the map selects nothing.
    [[nodiscard]] const SharedPattern& pattern() const { return pattern_; }
    /// The elements, in the order of their cells.
    [[nodiscard]] const std::vector<Pick>& picks() const { return picks_; }

    /// Throws, naming the first element at fault, unless all indices are under `cells`.
    void check_range(std::size_t cells) const;
    /// Throws if two elements are one cell.
    void check_no_repeats() const;

    /// Where `frame` is all of a variable, or its step 0. Computed once for each frame and tiling.
    [[nodiscard]] const std::vector<MapCut>& cuts(const Box& frame, const Tiling& tiling) const;

private:
    struct Cutting {
        Shape frame;
        Shape chunk;
        Shape tile;
        std::vector<MapCut> cuts;
    };

    [[nodiscard]] std::vector<MapCut> cut(const Box& frame, const Tiling& tiling) const;
    [[nodiscard]] std::size_t length_of(std::size_t pick) const {
        return picks_[pick].end - (pick == 0 ? 0 : picks_[pick - 1].end);
    }

    std::size_t size_ = 0;
    std::vector<Pick> picks_;
    std::vector<std::size_t> starts_;  ///< each pick's first index
    SharedPattern pattern_;
    std::size_t end_ = 0;  ///< above every index
    bool overflows_ = false;
    std::optional<std::size_t> repeated_;

    mutable std::mutex mutex_;  ///< writers on different threads may share a map
    mutable std::deque<Cutting> cuttings_;
};

}  // namespace slabio::detail
