#include "support/bulk_copy.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "support/clones.hpp"
#include "support/scratch.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace slabio::detail {
namespace {

#ifdef __x86_64__
void stream_lines(const std::byte* from, std::byte* to, std::size_t bytes, std::size_t ahead) {
    for (std::size_t done = 0; done < bytes; done += cache_line_bytes) {
        __builtin_prefetch(from + done + ahead, 0, 2);
        const auto* source = reinterpret_cast<const __m128i*>(from + done);
        auto* target = reinterpret_cast<__m128i*>(to + done);
#pragma GCC unroll 4
        for (std::size_t part = 0; part < 4; ++part) {
            _mm_stream_si128(target + part, _mm_loadu_si128(source + part));
        }
    }
}

/// A line in one store is a fifth faster.
__attribute__((target("avx512f"))) void stream_lines_with_avx512(const std::byte* from, std::byte* to,
                                                                 std::size_t bytes, std::size_t ahead) {
    for (std::size_t done = 0; done < bytes; done += cache_line_bytes) {
        __builtin_prefetch(from + done + ahead, 0, 2);
        _mm512_stream_si512(reinterpret_cast<__m512i*>(to + done), _mm512_loadu_si512(from + done));
    }
}
#endif

/// Only whole cache lines are streamed: a part of one would go to memory by itself.
void stream_row(const std::byte* from, std::byte* to, std::size_t bytes, [[maybe_unused]] std::size_t ahead) {
    std::size_t done = 0;
#ifdef __x86_64__
    done = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % cache_line_bytes);
    if (done > 0) {
        std::memcpy(to, from, done);
    }
    const std::size_t in_lines = (bytes - done) / cache_line_bytes * cache_line_bytes;
    (__builtin_cpu_supports("avx512f") ? stream_lines_with_avx512 : stream_lines)(from + done, to + done,
                                                                                  in_lines, ahead);
    done += in_lines;
#endif
    if (done < bytes) {
        std::memcpy(to + done, from + done, bytes - done);
    }
}

/// A fixed number of them at a time, which the compiler turns into one shuffle for each vector.
template <class Number, class Swap>
[[gnu::always_inline]] inline void swap_each(std::span<std::byte> bytes, Swap swap) {
    const auto swap_one = [&](std::byte* place) {
        Number number = 0;
        std::memcpy(&number, place, sizeof number);
        number = swap(number);
        std::memcpy(place, &number, sizeof number);
    };
    constexpr std::size_t batch = 256;
    std::size_t done = 0;
    for (; done + batch <= bytes.size(); done += batch) {
        std::byte* const first = bytes.data() + done;
        for (std::size_t i = 0; i < batch / sizeof(Number); ++i) {
            swap_one(first + i * sizeof(Number));
        }
    }
    for (; done < bytes.size(); done += sizeof(Number)) {
        swap_one(&bytes[done]);
    }
}

SLABIO_ALSO_FOR_AVX2 void swap_numbers(std::span<std::byte> numbers, std::size_t number_bytes) {
    if (number_bytes == 2) {
        swap_each<std::uint16_t>(numbers, [](std::uint16_t each) { return __builtin_bswap16(each); });
    } else if (number_bytes == 4) {
        swap_each<std::uint32_t>(numbers, [](std::uint32_t each) { return __builtin_bswap32(each); });
    } else if (number_bytes == 8) {
        swap_each<std::uint64_t>(numbers, [](std::uint64_t each) { return __builtin_bswap64(each); });
    }
}

}  // namespace

void stream_rows(const std::byte* from, std::size_t from_stride, std::byte* to, std::size_t to_stride,
                 std::size_t rows, std::size_t bytes, std::size_t ahead) {
    for (std::size_t row = 0; row < rows; ++row) {
        stream_row(from + row * from_stride, to + row * to_stride, bytes, ahead);
    }
}

void finish_streaming() {
#ifdef __x86_64__
    _mm_sfence();
#endif
}

void swap_bytes(std::span<std::byte> numbers, std::size_t number_bytes) {
    swap_numbers(numbers, number_bytes);
}

}  // namespace slabio::detail
