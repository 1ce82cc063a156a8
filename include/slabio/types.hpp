#pragma once

#include <array>
#include <bit>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <string_view>
#include <type_traits>

namespace slabio {

/// The element types. The numbers are stored in files.
enum class Type : std::uint8_t {
    int8 = 0,
    uint8 = 1,
    int16 = 2,
    uint16 = 3,
    int32 = 4,
    uint32 = 5,
    int64 = 6,
    uint64 = 7,
    float32 = 8,
    float64 = 9,
    complex64 = 10,
    complex128 = 11,
    character = 12,
};

inline constexpr std::array<std::string_view, 13> type_names{
    "int8",   "uint8",   "int16",   "uint16",    "int32",      "uint32", "int64",
    "uint64", "float32", "float64", "complex64", "complex128", "char"};

constexpr std::string_view to_string(Type type) {
    return type_names.at(static_cast<std::size_t>(type));
}

/// Bytes in one element.
constexpr std::size_t size_of(Type type) {
    constexpr std::array<std::size_t, type_names.size()> sizes{1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16, 1};
    return sizes.at(static_cast<std::size_t>(type));
}

constexpr bool is_complex(Type type) {
    return type == Type::complex64 || type == Type::complex128;
}

/// The type of a complex number's two parts; any other type is its own.
constexpr Type part_type(Type type) {
    if (!is_complex(type)) {
        return type;
    }
    return type == Type::complex64 ? Type::float32 : Type::float64;
}

namespace detail {

template <class T, class... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

}  // namespace detail

/// The C++ types that a variable can hold. Strings of varying length cannot be written in parallel:
/// store text as `char`, with a dimension for its length, or from one rank with `Writer::put_strings`.
template <class T>
concept Element = detail::OneOf<T, char, signed char, unsigned char, short, unsigned short, int, unsigned,
                                long, unsigned long, long long, unsigned long long, float, double,
                                std::complex<float>, std::complex<double>>;

template <Element T>
inline constexpr Type type_of = [] {
    if constexpr (std::same_as<T, char>) {
        return Type::character;
    } else if constexpr (std::integral<T>) {
        return static_cast<Type>(2 * std::countr_zero(sizeof(T)) + (std::is_unsigned_v<T> ? 1 : 0));
    } else if constexpr (std::floating_point<T>) {
        return sizeof(T) == 4 ? Type::float32 : Type::float64;
    } else {
        return sizeof(T) == 8 ? Type::complex64 : Type::complex128;
    }
}();

/// A vector, array, span or string of elements.
template <class Range>
concept Buffer = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
    Element<std::ranges::range_value_t<Range>>;

template <Buffer Range>
inline constexpr Type buffer_type = type_of<std::ranges::range_value_t<Range>>;

/// A buffer of `T`. slabio converts values only when asked, by `variable_as`.
template <class Range, class T>
concept BufferOf = Buffer<Range> && buffer_type<Range>
== type_of<T>;

}  // namespace slabio
