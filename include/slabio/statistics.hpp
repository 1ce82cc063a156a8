#pragma once

#include <cstdint>
#include <string>
#include <variant>

namespace slabio {

/// One value of any real type, kept exactly.
using Number = std::variant<std::int64_t, std::uint64_t, double>;

inline double to_double(const Number& number) {
    // std::visit would cost every program that includes this more time to compile.
    if (const auto* value = std::get_if<std::int64_t>(&number)) {
        return static_cast<double>(*value);
    }
    if (const auto* value = std::get_if<std::uint64_t>(&number)) {
        return static_cast<double>(*value);
    }
    return std::get<double>(number);
}

/// The extremes of some real numbers. `min` and `max` have meaning only if `count` is above 0.
struct Range {
    Number min{};
    Number max{};
    std::uint64_t count = 0;  ///< values that are neither NaN nor masked, as the fill value is
    std::uint64_t nan_count = 0;

    friend bool operator==(const Range&, const Range&) = default;
};

enum class StatsQuality {
    exact,    ///< true of all the written cells
    bounds,   ///< cells were overwritten: the true range lies inside this one
    partial,  ///< some of the written cells were not scanned
    absent,
};

struct Statistics {
    StatsQuality quality = StatsQuality::absent;
    std::string reason{};  ///< why the quality is not `exact`
    Range real{};
    Range imag{};  ///< of a complex variable
};

}  // namespace slabio
