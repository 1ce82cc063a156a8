#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <vector>

#include <slabio/shape.hpp>

namespace slabio {

namespace detail {
class MapAnalysis;
}

/// `count` cells in each dimension, every `stride`-th from `start` on.
struct StridedBox {
    Shape start{};
    Shape count{};
    Shape stride{};
};

/// `length` cells that follow one another in C order, from the flat index `start` on.
struct Run {
    std::size_t start = 0;
    std::size_t length = 0;

    friend bool operator==(const Run&, const Run&) = default;
};

/// Says for each element in memory which cell it is: by its flat index, from 0 and in C order, in a variable
/// or in one step of it. It is analysed once, and serves any number of variables and steps; copies share the
/// analysis. Indices are checked by the call that uses the map. The memory may go on beyond its last element.
class IndexMap {
public:
    /// In place of an index: this element is neither written nor read.
    static constexpr std::int64_t hole = -1;

    /// An empty map.
    IndexMap();

    /// An index for each element, in any order.
    template <std::ranges::input_range Indices>
    requires std::integral<std::ranges::range_value_t<Indices>>
    explicit IndexMap(const Indices& indices) : IndexMap(runs_of(indices)) {}

    /// The elements are the cells of one run after another, in any order. A run that starts at `hole` skips
    /// its elements.
    explicit IndexMap(const std::vector<Run>& runs);

    /// The number of elements, holes included.
    [[nodiscard]] std::size_t size() const noexcept;
    [[nodiscard]] const std::shared_ptr<const detail::MapAnalysis>& analysis() const noexcept {
        return analysis_;
    }

    // No move, so that a map is never without its analysis.
    IndexMap(const IndexMap&) = default;
    IndexMap& operator=(const IndexMap&) = default;
    ~IndexMap() = default;

private:
    template <class Indices>
    static std::vector<Run> runs_of(const Indices& indices) {
        std::vector<Run> runs;
        for (const auto each : indices) {
            const auto index = static_cast<std::size_t>(each);
            if (!runs.empty() && runs.back().start <= INT64_MAX &&
                runs.back().start + runs.back().length == index) {
                ++runs.back().length;
            } else {
                runs.push_back({index, 1});
            }
        }
        return runs;
    }

    std::shared_ptr<const detail::MapAnalysis> analysis_;
};

/// What reading gives for a cell that nobody has written.
enum class Missing { error, fill };

/// Some cells of a variable: a box, a strided box or an index map.
///
/// Of a variable with steps, a map, or a box that leaves out the first dimension, selects in one step: the
/// one named by `at_step`, or else the writer's current step.
struct Selection {
    Selection(const Box& cells) : box(cells) {}
    Selection(const StridedBox& cells) : box{cells.start, cells.count}, stride(cells.stride) {}
    Selection(const Shape& start, const Shape& count, const Shape& strides)
        : box{start, count}, stride(strides) {}
    Selection(const IndexMap& cells) : map(cells.analysis()) {}

    Box box{};
    std::optional<Shape> stride{};
    std::shared_ptr<const detail::MapAnalysis> map{};
    std::optional<std::size_t> step{};
    Missing missing = Missing::error;  ///< for a piece of a batch; `fill` here or in the call will do
};

inline Selection at_step(std::integral auto step, Selection selection) {
    selection.step = Shape(step)[0];
    return selection;
}

inline Selection at_step(std::integral auto step, const Box& box) {
    return at_step(step, Selection(box));
}

}  // namespace slabio
