#include "support/shuffle.hpp"

#include <algorithm>
#include <array>

#include "support/clones.hpp"

namespace slabio::detail {
namespace {

// With a constant size, the compiler turns these two into a few permutations for each vector.

template <class Size>
[[gnu::always_inline]] inline void interleave(const std::byte* __restrict from, std::byte* __restrict to,
                                              std::size_t count, Size size) {
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t plane = 0; plane < size; ++plane) {
            to[i * size + plane] = from[plane * count + i];
        }
    }
}

/// It goes through planes of a constant length, which the compiler knows not to overlap. Returns how many
/// elements it has done.
template <std::size_t Size>
[[gnu::always_inline]] inline std::size_t separate(const std::byte* __restrict from, std::byte* __restrict to,
                                                   std::size_t count) {
    constexpr std::size_t batch = 256;
    std::array<std::byte, batch * Size> planes{};
    std::size_t done = 0;
    for (; done + batch <= count; done += batch) {
        for (std::size_t i = 0; i < batch; ++i) {
            for (std::size_t plane = 0; plane < Size; ++plane) {
                planes[plane * batch + i] = from[(done + i) * Size + plane];
            }
        }
        for (std::size_t plane = 0; plane < Size; ++plane) {
            std::copy_n(&planes[plane * batch], batch, to + plane * count + done);
        }
    }
    return done;
}

SLABIO_ALSO_FOR_AVX2 void to_planes(const std::byte* from, std::byte* to, std::size_t count,
                                    std::size_t size) {
    std::size_t done = 0;
    if (size == 2) {
        done = separate<2>(from, to, count);
    } else if (size == 4) {
        done = separate<4>(from, to, count);
    } else if (size == 8) {
        done = separate<8>(from, to, count);
    } else if (size == 16) {
        done = separate<16>(from, to, count);
    }
    for (std::size_t plane = 0; plane < size; ++plane) {
        for (std::size_t i = done; i < count; ++i) {
            to[plane * count + i] = from[i * size + plane];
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

void shuffle(ByteSpan elements, std::size_t element_bytes, std::byte* to) {
    const std::size_t count = element_bytes > 1 ? elements.size() / element_bytes : 0;
    to_planes(elements.data(), to, count, element_bytes);
    std::ranges::copy(elements.subspan(count * element_bytes), to + count * element_bytes);
}

void unshuffle(ByteSpan planes, std::size_t element_bytes, std::byte* to) {
    const std::size_t count = planes.size() / element_bytes;
    to_elements(planes.data(), to, count, element_bytes);
    std::ranges::copy(planes.subspan(count * element_bytes), to + count * element_bytes);
}

}  // namespace slabio::detail
