#pragma once

// A code stands for one value of each type. The values use most of their bytes, and a double holds them all.

#include <cmath>
#include <complex>
#include <stdexcept>

#include "random/program.hpp"

namespace slabio::test {

inline constexpr double scale_factor = 0.25;
inline constexpr double add_offset = 273;

/// The real part. Odd codes give negative values.
constexpr double real_of(Type type, Code code) {
    const double unit = type == Type::int64     ? 0x1p36 + 1
                        : type == Type::float64 ? 1 + 0x1p-30
                        : size_of(type) < 4     ? 1
                                                : 0.75;
    return unit * (code % 2 != 0 ? -code : code);
}

constexpr double imaginary_of(Type type, Code code) {
    return real_of(type, code) * (code == fill_code ? 1 : 4);
}

template <class T>
T value_of(Code code) {
    if constexpr (is_complex(type_of<T>)) {
        return {static_cast<float>(real_of(type_of<T>, code)),
                static_cast<float>(imaginary_of(type_of<T>, code))};
    } else {
        return static_cast<T>(real_of(type_of<T>, code));
    }
}

template <class T>
Code code_of(const T& value) {
    constexpr double per_unit = 2 / real_of(type_of<T>, 2);
    const double units = std::abs(static_cast<double>(std::real(value))) * per_unit;
    const Code code = value == value_of<T>(fill_code) ? fill_code
                      : units < INT16_MAX - 1         ? static_cast<Code>(units + 0.25)
                                                      : garbage_code;
    return code != garbage_code && value == value_of<T>(code) ? code : garbage_code;
}

/// Calls `visit(T())`.
template <class Visit>
void with_type(Type type, Visit visit) {
    switch (type) {
        case Type::int8:
            return visit(std::int8_t{});
        case Type::int16:
            return visit(std::int16_t{});
        case Type::int64:
            return visit(std::int64_t{});
        case Type::float32:
            return visit(float{});
        case Type::float64:
            return visit(double{});
        default:
            return visit(std::complex<float>());
    }
}

inline std::string name_of(Code code) {
    switch (code) {
        case fill_code:
            return "the fill value";
        case missing_code:
            return "missing";
        case garbage_code:
            return "garbage";
        default:
            return "code " + std::to_string(code);
    }
}

inline void require(bool condition, const std::string& complaint) {
    if (!condition) {
        throw std::runtime_error(complaint);
    }
}

}  // namespace slabio::test
