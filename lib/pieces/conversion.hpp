#pragma once

// Values that are stored in another type than they have in memory, or rounded. A converted `Memory` has the
// variable's type to all that use it, and converts a few thousand values at a time while they are copied.

#include <array>
#include <memory>
#include <optional>

#include <slabio/types.hpp>

#include "pieces/memory.hpp"
#include "pieces/rounding.hpp"

namespace slabio::detail {

struct Conversion {
    Type from;  ///< in memory
    Type to;    ///< in the file
    // From floats to integers: stored = (value - add_offset) / scale_factor, rounded, and a NaN is `fill`.
    double scale_factor = 1;
    double add_offset = 0;
    std::array<std::byte, 8> fill{};
    bool reserves_fill = false;  ///< a number that is packed to it is out of range, since it would be masked
    bool takes_truths = false;   ///< any integer but 0 becomes 1
    std::shared_ptr<const Rounding> rounding{};  ///< of the results, on their way to the file
};

/// Numbers convert to numbers, and complex ones to complex ones.
bool is_convertible(Type from, Type to);

/// `owner` is kept for as long as the result is.
Memory converted(const Memory& values, const Conversion& conversion, std::shared_ptr<const void> owner = {});

/// Throws, naming the first, if a value would be out of range.
void check_range(const Memory& values, const Conversion& conversion);

}  // namespace slabio::detail
