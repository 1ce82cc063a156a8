#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#define SLABIO_ANYWHERE __host__ __device__
#else
#define SLABIO_ANYWHERE
#endif

namespace slabio::stats {

// Numbers are compared as keys: signed integers of their own width that sort as they do, with −0 below +0 and
// the NaNs beyond the infinities. Unlike floating-point instructions, that gives one result on every
// processor, whether or not it flushes denormals.

enum class Kind : std::uint8_t { int8, uint8, int16, uint16, int32, uint32, int64, uint64, float32, float64 };

template <class T>
using KeyOf =
    std::conditional_t<sizeof(T) == 1, std::int8_t,
                       std::conditional_t<sizeof(T) == 2, std::int16_t,
                                          std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>>;

/// A key of any width.
using Key = std::int64_t;

template <class T>
inline constexpr auto highest_key = static_cast<KeyOf<T>>(INT64_MAX >> (64 - 8 * sizeof(T)));
template <class T>
inline constexpr auto lowest_key = static_cast<KeyOf<T>>(~highest_key<T>);
/// Of a float. That of −∞ is its complement.
template <class T>
inline constexpr auto infinity_key = static_cast<KeyOf<T>>(sizeof(T) == 4 ? 0x7f800000 : 0x7ff0000000000000);

/// Turns the bits of a `T` into its key, and back.
template <class T>
SLABIO_ANYWHERE constexpr KeyOf<T> flipped(KeyOf<T> bits) {
    if constexpr (std::is_floating_point_v<T>) {
        bits ^= bits < 0 ? highest_key<T> : 0;
    } else if constexpr (std::is_unsigned_v<T>) {
        bits ^= lowest_key<T>;
    }
    return bits;
}

template <class T>
SLABIO_ANYWHERE constexpr bool is_nan_key(Key key) {
    return std::is_floating_point_v<T> && (key > infinity_key<T> || key < ~infinity_key<T>);
}

/// Calls `visitor` with a zero of the C++ type behind `kind`.
template <class Visitor>
decltype(auto) visit_kind(Kind kind, Visitor&& visitor) {
    switch (kind) {
        case Kind::int8:
            return visitor(std::int8_t{});
        case Kind::int16:
            return visitor(std::int16_t{});
        case Kind::uint16:
            return visitor(std::uint16_t{});
        case Kind::int32:
            return visitor(std::int32_t{});
        case Kind::uint32:
            return visitor(std::uint32_t{});
        case Kind::int64:
            return visitor(std::int64_t{});
        case Kind::uint64:
            return visitor(std::uint64_t{});
        case Kind::float32:
            return visitor(float{});
        case Kind::float64:
            return visitor(double{});
        default:
            return visitor(std::uint8_t{});
    }
}

}  // namespace slabio::stats
