#include "support/shuffle.hpp"

#include <algorithm>

#include "support/clones.hpp"

namespace slabio::detail {
namespace {

enum class Way { to_planes, to_elements };

/// With a constant size, the compiler turns this into a few permutations for each vector.
template <Way Towards, class Size>
[[gnu::always_inline]] inline void transpose(const std::byte* __restrict from, std::byte* __restrict to,
                                             std::size_t count, Size size) {
#pragma GCC ivdep
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t plane = 0; plane < size; ++plane) {
            if constexpr (Towards == Way::to_planes) {
                to[plane * count + i] = from[i * size + plane];
            } else {
                to[i * size + plane] = from[plane * count + i];
            }
        }
    }
}

template <Way Towards>
[[gnu::always_inline]] inline void transpose(ByteSpan from, std::size_t size, std::byte* to) {
    const std::size_t count = from.size() / size;
    if (size == 2) {
        transpose<Towards>(from.data(), to, count, std::integral_constant<std::size_t, 2>());
    } else if (size == 4) {
        transpose<Towards>(from.data(), to, count, std::integral_constant<std::size_t, 4>());
    } else if (size == 8) {
        transpose<Towards>(from.data(), to, count, std::integral_constant<std::size_t, 8>());
    } else if (size == 16) {
        transpose<Towards>(from.data(), to, count, std::integral_constant<std::size_t, 16>());
    } else {
        transpose<Towards>(from.data(), to, count, size);
    }
    std::ranges::copy(from.subspan(count * size), to + count * size);
}

SLABIO_ALSO_FOR_AVX2 void to_planes(ByteSpan from, std::size_t size, std::byte* to) {
    transpose<Way::to_planes>(from, size, to);
}

SLABIO_ALSO_FOR_AVX2 void to_elements(ByteSpan from, std::size_t size, std::byte* to) {
    transpose<Way::to_elements>(from, size, to);
}

}  // namespace

void shuffle(ByteSpan elements, std::size_t element_bytes, std::byte* to) {
    to_planes(elements, element_bytes, to);
}

void unshuffle(ByteSpan planes, std::size_t element_bytes, std::byte* to) {
    to_elements(planes, element_bytes, to);
}

}  // namespace slabio::detail
