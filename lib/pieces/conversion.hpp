#pragma once

// Values that are stored in another type than they have in memory, or rounded. A converted `Memory` has the
// variable's type to all that use it, and converts a few thousand values at a time while they are copied.

#include <array>
#include <memory>
#include <optional>

#include <slabio/schema.hpp>

#include "pieces/memory.hpp"
#include "pieces/rounding.hpp"
#include "schema/conventions.hpp"

namespace slabio::detail {

struct Conversion {
    Type from;  ///< in memory
    Type to;    ///< in the file
    // stored = (value - add_offset) / scale_factor, rounded to the nearest
    double scale_factor = 1;
    double add_offset = 0;
    /// Where numbers are packed, or rounded to integers: the stored ones that read as NaN. No other number
    /// may be rounded to one of its `values`.
    std::shared_ptr<const Masking> masking{};
    std::optional<std::array<std::byte, 8>>
        nan{};                                   ///< the integer that a NaN becomes; with none it is refused
    bool takes_truths = false;                   ///< any integer but 0 becomes 1
    std::shared_ptr<const Rounding> rounding{};  ///< of the results, on their way to the file

    [[nodiscard]] bool scales() const { return scale_factor != 1 || add_offset != 0; }
};

/// The type of a variable's numbers, which `_Unsigned` may declare to be another than it is stored in.
Type declared_type(const VariableDefinition& variable);

/// Between a variable and values of `type`, which are packed unless that is its own or its declared type. It
/// may be complex where the variable is real, or the other way round. `own_fill` is as for `masking_of`.
Conversion conversion_for(Type type, const VariableDefinition& variable, ByteSpan own_fill);

/// Whether every value of `from` is one of `to`. Text stays text, and real numbers real.
bool holds_all_of(Type to, Type from);
/// Numbers convert to numbers, and complex ones to complex ones.
bool is_convertible(Type from, Type to);

/// `owner` is kept for as long as the result is.
Memory converted(const Memory& values, const Conversion& conversion, std::shared_ptr<const void> owner = {});

/// Throws, naming the first, if a value would be out of range.
void check_range(const Memory& values, const Conversion& conversion);

}  // namespace slabio::detail
