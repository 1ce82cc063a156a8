#pragma once

#include <cstddef>

namespace slabio::detail {

inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t mebibyte = 1024 * kibibyte;
inline constexpr std::size_t gibibyte = 1024 * mebibyte;
inline constexpr std::size_t page_bytes = 4 * kibibyte;

constexpr std::size_t divide_up(std::size_t a, std::size_t b) {
    return a / b + (a % b == 0 ? 0 : 1);
}

constexpr std::size_t round_up(std::size_t a, std::size_t multiple) {
    return divide_up(a, multiple) * multiple;
}

}  // namespace slabio::detail
