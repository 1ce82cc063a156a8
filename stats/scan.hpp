#pragma once

#include <array>
#include <cstddef>

#include <slabio/statistics.hpp>
#include <slabio/types.hpp>

namespace slabio::detail {

/// The ranges of the real and imaginary parts; a real type uses only the first.
using Ranges = std::array<Range, 2>;

/// Adds `other` to `range`. −0 counts as less than +0, so the order of merging never shows.
void merge(Range& range, const Range& other);
void merge(Ranges& ranges, const Ranges& other);

/// The ranges of `count` elements, at any alignment, on up to `threads` threads.
/// NaNs are counted and left out; so are, uncounted, parts equal to `*fill`, unless that is null.
Ranges scan(Type type, const std::byte* values, std::size_t count, const std::byte* fill,
            std::size_t threads = 1);

}  // namespace slabio::detail
