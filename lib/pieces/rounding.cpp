#include "pieces/rounding.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "support/bytes.hpp"
#include "support/clones.hpp"

namespace slabio::detail {
namespace {

template <class Float, class Bits, class Kept>
[[gnu::always_inline]] inline void round_all_but(const Kept kept, std::span<std::byte> numbers,
                                                 std::size_t bits) {
    constexpr auto infinity = std::bit_cast<Bits>(std::numeric_limits<Float>::infinity());
    const Bits unit = Bits{1} << (std::numeric_limits<Float>::digits - 1 - bits);
    for (std::size_t offset = 0; offset < numbers.size(); offset += sizeof(Bits)) {
        const auto number = load<Bits>(&numbers[offset]);
        bool stays = (number & (std::numeric_limits<Bits>::max() / 2)) > infinity;
        for (const std::uint64_t each : kept) {
            stays |= number == static_cast<Bits>(each);
        }
        const Bits result = stays ? number : (number + unit / 2) & ~(unit - 1);
        std::memcpy(&numbers[offset], &result, sizeof result);
    }
}

/// The compiler vectorises the usual case, where their count is a constant.
template <class Float, class Bits>
[[gnu::always_inline]] inline void round_numbers(std::span<const std::uint64_t> kept,
                                                 std::span<std::byte> numbers, std::size_t bits) {
    if (kept.size() == 1 || kept.size() == 2) {
        round_all_but<Float, Bits>(std::array{kept.front(), kept.back()}, numbers, bits);
    } else {
        round_all_but<Float, Bits>(kept, numbers, bits);
    }
}

SLABIO_ALSO_FOR_AVX2 void round_type(Type type, std::span<const std::uint64_t> kept,
                                     std::span<std::byte> numbers, std::size_t bits) {
    if (type == Type::float32) {
        round_numbers<float, std::uint32_t>(kept, numbers, bits);
    } else {
        round_numbers<double, std::uint64_t>(kept, numbers, bits);
    }
}

}  // namespace

Rounding::Rounding(Type type, std::size_t bits, std::span<const AttributeValue> kept)
    : type_(type), bits_(bits) {
    for (const AttributeValue& value : kept) {
        const std::byte* number = value.bytes().data();
        kept_.push_back(type == Type::float32 ? load<std::uint32_t>(number) : load<std::uint64_t>(number));
    }
}

void Rounding::apply(std::span<std::byte> numbers) const {
    round_type(type_, kept_, numbers, bits_);
}

}  // namespace slabio::detail
