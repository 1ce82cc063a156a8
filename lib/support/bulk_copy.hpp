#pragma once

#include <cstddef>
#include <span>

namespace slabio::detail {

/// Copies rows past the cache, with non-temporal stores, for a target that no core reads soon. That spares
/// fetching the target's old contents. Call `finish_streaming` before another thread gets the target.
/// Meanwhile it fetches what lies `ahead` bytes after each source.
void stream_rows(const std::byte* from, std::size_t from_stride, std::byte* to, std::size_t to_stride,
                 std::size_t rows, std::size_t bytes, std::size_t ahead);
void finish_streaming();

/// Reverses the bytes of each number, which has 2, 4 or 8 of them.
void swap_bytes(std::span<std::byte> numbers, std::size_t number_bytes);

}  // namespace slabio::detail
