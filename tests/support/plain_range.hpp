#pragma once

#include <cmath>
#include <complex>
#include <ostream>
#include <vector>

#include <slabio/statistics.hpp>

namespace slabio {

inline std::ostream& operator<<(std::ostream& stream, const Range& range) {
    return stream << to_double(range.min) << " to " << to_double(range.max) << ", " << range.count
                  << " values, " << range.nan_count << " NaN";
}

namespace test {

template <class T>
Number as_number(T value) {
    if constexpr (std::is_floating_point_v<T>) {
        return double{value};
    } else {
        return std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{value};
    }
}

/// A real number, or a complex one's real or imaginary part.
template <class T>
auto part_of(T value, bool imaginary = false) {
    if constexpr (std::is_arithmetic_v<T>) {
        return value;
    } else {
        return imaginary ? value.imag() : value.real();
    }
}

/// By a plain loop.
template <class T>
Range plain_range(const std::vector<T>& values, bool imaginary = false) {
    Range range;
    for (const T& value : values) {
        const Number number = as_number(part_of(value, imaginary));
        if (std::isnan(to_double(number))) {
            ++range.nan_count;
        } else {
            range.min = range.count == 0 || number < range.min ? number : range.min;
            range.max = range.count++ == 0 || number > range.max ? number : range.max;
        }
    }
    return range;
}

}  // namespace test
}  // namespace slabio
