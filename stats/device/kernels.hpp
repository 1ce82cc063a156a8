#pragma once

#include <cuda_runtime_api.h>

#include "device.hpp"

namespace slabio::stats {

/// A part's tally on the device. Its extremes are unsigned and grow, so that all zeros mean nothing seen.
struct Sums {
    unsigned long long depth;   ///< how far the least key lies below INT64_MAX
    unsigned long long height;  ///< how far the greatest lies above INT64_MIN
    unsigned long long left_out;
    unsigned long long nans;
};

/// Adds `bytes` of cells to the `sums` of their parts. `values` is aligned to a cell.
void launch_tally(const Numbers& numbers, const std::byte* values, std::size_t bytes, Sums* sums,
                  unsigned multiprocessors, cudaStream_t stream);

/// Rows within a piece, and their place in it.
struct Strip {
    std::intptr_t address;
    std::ptrdiff_t stride;
    std::uint32_t row_bytes;
    std::uint32_t start;
};

/// Strips that follow one another in a piece, up to its byte `end`.
struct Strips {
    Strip first;
    const Strip* all;  ///< on the device; not read if there is only one
    std::uint32_t count;
    std::uint32_t end;
    std::size_t unit;  ///< a power of two up to 16 that divides all their numbers
};

void launch_pack(const Strips& strips, std::byte* piece, cudaStream_t stream);

}  // namespace slabio::stats
