#pragma once

#include <cstddef>
#include <cstring>
#include <utility>

#include <slabio/shape.hpp>

#include "support/scratch.hpp"

namespace slabio::detail {

/// Memory that holds the cells of `frame` in C order.
template <class Byte>
struct BasicCells {
    Byte* data;
    Box frame;
    std::size_t cell_bytes;
};
using Cells = BasicCells<std::byte>;
using ConstCells = BasicCells<const std::byte>;

/// Calls `work` with `bytes`, as a constant if it is small, so that copies of that size become moves.
template <class Work>
void with_known_size(std::size_t bytes, Work&& work) {
    const auto attempt = [&]<std::size_t... Sizes>(std::index_sequence<Sizes...>) {
        return ((bytes == Sizes && (work(std::integral_constant<std::size_t, Sizes>()), true)) || ...);
    };
    if (!attempt(std::index_sequence<1, 2, 4, 8, 16, 32>())) {
        work(bytes);
    }
}

/// Copies cells of a size from `with_known_size`. Short runs cost no call.
template <class Size>
void copy_run(const std::byte* from, std::byte* to, std::size_t cells, Size cell_bytes) {
    if (cells > 2) {
        std::memcpy(to, from, cells * cell_bytes);
    } else {
        const std::size_t last = (cells - 1) * cell_bytes;
        std::memcpy(to, from, cell_bytes);
        std::memcpy(to + last, from + last, cell_bytes);
    }
}

/// Copies `rows` rows of `bytes`, each a stride after the one before. Short ones cost no call.
void copy_rows(const std::byte* from, std::ptrdiff_t from_stride, std::byte* to, std::ptrdiff_t to_stride,
               std::size_t rows, std::size_t bytes);

/// Copies `box`, which is not empty and lies inside both frames.
void copy_cells(const ConstCells& from, const Cells& to, const Box& box);

/// The values of `box` in C order: where they are if they are contiguous there, or else copied to `scratch`.
const std::byte* packed(const ConstCells& from, const Box& box, Scratch& scratch);

/// Writes `pattern`, of `pattern_bytes`, over and over into `size` bytes.
void repeat(const std::byte* pattern, std::size_t pattern_bytes, std::byte* to, std::size_t size);

}  // namespace slabio::detail
