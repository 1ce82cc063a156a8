#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <slabio/schema.hpp>

#include "support/bytes.hpp"

namespace slabio::detail {

/// BitRound, as NetCDF has it: floats keep some bits of their mantissa, and a tie goes away from zero. A
/// number stays as it is if it is masked or not finite, or would be so once rounded.
class Rounding {
public:
    /// Numbers as integers that sort as they do, and are equal for both zeros. Unlike the numbers, they
    /// compare in the same way if the program flushes denormals.
    struct Keys {
        std::int64_t least;  ///< of those that are valid and finite
        std::int64_t most;
        std::vector<std::int64_t> masked;
    };

    /// The variable has floats or complex numbers, with at least `bits`. `own_fill` is as for `masking_of`.
    Rounding(const VariableDefinition& variable, ByteSpan own_fill, std::size_t bits);

    void apply(std::span<std::byte> numbers) const;

private:
    Type type_;
    std::size_t bits_;
    Keys keys_;
};

}  // namespace slabio::detail
