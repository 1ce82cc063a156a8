#include "interpose/conversion.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <tuple>
#include <utility>

namespace slabio::interpose {
namespace {

/// In the order of `Type`.
using Numbers = std::tuple<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                           std::uint32_t, std::int64_t, std::uint64_t, float, double>;

template <class Visit>
bool with_number(Type type, const Visit& visit) {
    return std::apply([&](auto... each) { return ((type == type_of<decltype(each)> && visit(each)) || ...); },
                      Numbers());
}

template <class To, class From>
bool is_ordinary(From value) {
    using Limits = std::numeric_limits<To>;
    if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
        return std::in_range<To>(value);
    } else if constexpr (std::is_integral_v<From>) {
        return true;
    } else if constexpr (std::is_integral_v<To>) {
        return value >= static_cast<From>(Limits::lowest()) && value < static_cast<From>(Limits::max());
    } else {
        return std::abs(value) <= std::numeric_limits<float>::max();
    }
}

/// Of a number that is not ordinary.
template <class To, class From>
bool convert_odd(From value, To& result, bool is_to_file) {
    using Limits = std::numeric_limits<To>;
    if constexpr (std::is_floating_point_v<From>) {
        const auto highest = static_cast<double>(Limits::max());
        const bool is_checked = is_to_file || !std::is_same_v<To, double>;
        if (!is_checked || !(value > highest || value < static_cast<double>(Limits::lowest()))) {
            result = value == highest ? Limits::max() : static_cast<To>(value);
            return true;
        }
    }
    return false;
}

}  // namespace

bool convert_ordinary(const void* from, Type from_type, void* to, Type to_type, std::size_t count) {
    return with_number(from_type, [&]<class From>(From) {
        return with_number(to_type, [&]<class To>(To) {
            const auto* __restrict const source = static_cast<const From*>(from);
            auto* __restrict const target = static_cast<To*>(to);
            std::size_t odd = 0;
            for (std::size_t i = 0, end = count; i < end; ++i) {
                const bool fits = is_ordinary<To>(source[i]);
                odd += fits ? 0 : 1;
                // NOLINTNEXTLINE(bugprone-signed-char-misuse,cert-str34-c): it is a number
                target[i] = static_cast<To>(fits || std::is_floating_point_v<To> ? source[i] : From());
            }
            return odd == 0;
        });
    });
}

bool convert_or_fill(const void* from, Type from_type, void* to, Type to_type, std::size_t count,
                     const void* fill, bool is_to_file) {
    return with_number(from_type, [&]<class From>(From) {
        return with_number(to_type, [&]<class To>(To) {
            bool all_fit = true;
            for (std::size_t i = 0; i < count; ++i) {
                const From value = static_cast<const From*>(from)[i];
                To& result = static_cast<To*>(to)[i];
                if (is_ordinary<To>(value)) {
                    result = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse,cert-str34-c)
                } else if (!convert_odd(value, result, is_to_file)) {
                    std::memcpy(&result, fill, sizeof result);
                    all_fit = false;
                }
            }
            return all_fit;
        });
    });
}

}  // namespace slabio::interpose
