#include "support/shuffle.hpp"

#include <algorithm>

#include "support/clones.hpp"

namespace slabio::detail {
namespace {

/// With a constant size, the compiler turns this into a few permutations for each vector.
template <class Size>
[[gnu::always_inline]] inline void interleave(const std::byte* __restrict from, std::byte* __restrict to,
                                              std::size_t count, Size size) {
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t plane = 0; plane < size; ++plane) {
            to[i * size + plane] = from[plane * count + i];
        }
    }
}

SLABIO_ALSO_FOR_AVX2 void to_elements(const std::byte* from, std::byte* to, std::size_t count,
                                      std::size_t size) {
    if (size == 2) {
        interleave(from, to, count, std::integral_constant<std::size_t, 2>());
    } else if (size == 4) {
        interleave(from, to, count, std::integral_constant<std::size_t, 4>());
    } else if (size == 8) {
        interleave(from, to, count, std::integral_constant<std::size_t, 8>());
    } else if (size == 16) {
        interleave(from, to, count, std::integral_constant<std::size_t, 16>());
    } else {
        interleave(from, to, count, size);
    }
}

}  // namespace

void unshuffle(ByteSpan planes, std::size_t element_bytes, std::byte* to) {
    const std::size_t count = planes.size() / element_bytes;
    to_elements(planes.data(), to, count, element_bytes);
    std::ranges::copy(planes.subspan(count * element_bytes), to + count * element_bytes);
}

}  // namespace slabio::detail
