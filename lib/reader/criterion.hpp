#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include <slabio/query.hpp>

#include "journal/ranges.hpp"

namespace slabio::detail {

/// Decides which values, and which blocks, a search wants.
class Criterion {
public:
    /// Throws if nothing could match.
    Criterion(const ValueRange& range, const stats::Numbers& numbers);

    /// False only if no value of a block with these ranges matches.
    [[nodiscard]] bool may_match(const Range& real, const Range& imag) const;

    /// The keys of a cell's parts; a real number has only the first.
    using Cell = std::array<stats::Key, 2>;
    /// Calls `found(its number, it)` for each of `count` cells that matches.
    void search(const std::byte* values, std::size_t count,
                const std::function<void(std::size_t, const Cell&)>& found) const;

private:
    /// It holds every `Number` exactly.
    using Exact = long double;

    [[nodiscard]] bool overlaps(Exact low, Exact high) const;
    [[nodiscard]] bool magnitude_may_match(const Range& real, const Range& imag) const;
    template <class T>
    [[nodiscard]] bool matches(const Cell& cell) const;
    [[nodiscard]] bool looks_at(std::size_t part) const;

    stats::Numbers numbers_;
    std::optional<Exact> above_;
    std::optional<Exact> below_;
    bool nan_;
    Part part_;
    stats::Keys wanted_;  ///< of one part
};

}  // namespace slabio::detail
