#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <slabio/attribute.hpp>

namespace slabio::detail {

/// BitRound, as NetCDF has it: floats keep some bits of their mantissa, and a tie goes away from zero.
class Rounding {
public:
    /// `type` is `float32` or `float64`, and has at least `bits`. NaNs stay as they are, and so do the `kept`
    /// numbers, which have that type.
    Rounding(Type type, std::size_t bits, std::span<const AttributeValue> kept);

    void apply(std::span<std::byte> numbers) const;

private:
    Type type_;
    std::size_t bits_;
    std::vector<std::uint64_t> kept_;
};

}  // namespace slabio::detail
