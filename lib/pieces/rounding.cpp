#include "pieces/rounding.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "schema/conventions.hpp"
#include "support/clones.hpp"
#include "support/visit_type.hpp"

namespace slabio::detail {
namespace {

template <class Bits>
[[gnu::always_inline]] inline std::make_signed_t<Bits> rounding_key(Bits number) {
    const auto magnitude =
        static_cast<std::make_signed_t<Bits>>(number & (std::numeric_limits<Bits>::max() / 2));
    return static_cast<std::make_signed_t<Bits>>(number) < 0 ? -magnitude : magnitude;
}

template <class Float, class Bits>
Rounding::Keys rounding_keys(const Masking& masking) {
    const auto key = [](const AttributeValue& value) {
        return rounding_key(load<Bits>(value.bytes().data()));
    };
    const std::int64_t finite = rounding_key(std::bit_cast<Bits>(std::numeric_limits<Float>::max()));
    const auto limit = [&](const std::optional<AttributeValue>& value,
                           std::int64_t otherwise) -> std::int64_t {
        return value && std::abs(key(*value)) <= finite ? key(*value) : otherwise;
    };
    Rounding::Keys keys{limit(masking.valid_min, -finite), limit(masking.valid_max, finite), {}};
    for (const AttributeValue& value : masking.values) {
        if (std::ranges::count(keys.masked, key(value)) == 0) {
            keys.masked.push_back(key(value));
        }
    }
    return keys;
}

template <class Float, class Bits, class Masked>
[[gnu::always_inline]] inline void round_all_but(const Masked masked, const Rounding::Keys& keys,
                                                 std::span<std::byte> numbers, std::size_t bits) {
    using Key = std::make_signed_t<Bits>;
    const auto least = static_cast<Key>(keys.least);
    const auto most = static_cast<Key>(keys.most);
    const Bits unit = Bits{1} << (std::numeric_limits<Float>::digits - 1 - bits);
    for (std::size_t offset = 0; offset < numbers.size(); offset += sizeof(Bits)) {
        const auto number = load<Bits>(&numbers[offset]);
        const Bits rounded = (number + unit / 2) & ~(unit - 1);
        const Key before = rounding_key(number);
        const Key after = rounding_key(rounded);
        const auto flag = [](bool is_so) {
            return is_so ? ~Bits{0} : Bits{0};
        };  // so that there is no branch
        Bits stays = flag(std::min(before, after) < least) | flag(std::max(before, after) > most);
        for (const std::int64_t each : masked) {
            stays |= flag(before == static_cast<Key>(each)) | flag(after == static_cast<Key>(each));
        }
        const Bits result = (number & stays) | (rounded & ~stays);
        std::memcpy(&numbers[offset], &result, sizeof result);
    }
}

/// The compiler vectorises the usual case, where the count of masked values is a constant.
template <class Float, class Bits>
[[gnu::always_inline]] inline void round_numbers(const Rounding::Keys& keys, std::span<std::byte> numbers,
                                                 std::size_t bits) {
    if (keys.masked.size() == 1 || keys.masked.size() == 2) {
        round_all_but<Float, Bits>(std::array{keys.masked.front(), keys.masked.back()}, keys, numbers, bits);
    } else {
        round_all_but<Float, Bits>(std::span(keys.masked), keys, numbers, bits);
    }
}

SLABIO_ALSO_FOR_AVX2 void round_type(Type type, const Rounding::Keys& keys, std::span<std::byte> numbers,
                                     std::size_t bits) {
    if (type == Type::float32) {
        round_numbers<float, std::uint32_t>(keys, numbers, bits);
    } else {
        round_numbers<double, std::uint64_t>(keys, numbers, bits);
    }
}

}  // namespace

Rounding::Rounding(const VariableDefinition& variable, ByteSpan own_fill, std::size_t bits)
    : type_(part_type(variable.type)),
      bits_(bits),
      keys_((type_ == Type::float32
                 ? rounding_keys<float, std::uint32_t>
                 : rounding_keys<double, std::uint64_t>)(masking_of(variable, own_fill, Fit::nearest))) {}

void Rounding::apply(std::span<std::byte> numbers) const {
    round_type(type_, keys_, numbers, bits_);
}

}  // namespace slabio::detail
