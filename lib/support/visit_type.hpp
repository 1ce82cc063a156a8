#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include <slabio/statistics.hpp>
#include <slabio/types.hpp>

namespace slabio::detail {

/// Calls `visitor` with a zero of the real C++ type behind `type`: a complex number's part, a character's
/// byte.
template <class Visitor>
decltype(auto) visit_part(Type type, Visitor&& visitor) {
    switch (part_type(type)) {
        case Type::int8:
            return visitor(std::int8_t{});
        case Type::int16:
            return visitor(std::int16_t{});
        case Type::uint16:
            return visitor(std::uint16_t{});
        case Type::int32:
            return visitor(std::int32_t{});
        case Type::uint32:
            return visitor(std::uint32_t{});
        case Type::int64:
            return visitor(std::int64_t{});
        case Type::uint64:
            return visitor(std::uint64_t{});
        case Type::float32:
            return visitor(float{});
        case Type::float64:
            return visitor(double{});
        default:
            return visitor(std::uint8_t{});
    }
}

/// The alternative of `Number` that holds a `T`.
template <class T>
using Wide = std::conditional_t<std::is_floating_point_v<T>, double,
                                std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;

template <class T>
T load(const void* bytes) {
    T value{};
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

/// The real number, or the one part of a complex number, at `bytes`.
inline Number load_number(Type type, const void* bytes) {
    return visit_part(type, [&]<class T>(T) { return Number(static_cast<Wide<T>>(load<T>(bytes))); });
}

}  // namespace slabio::detail
