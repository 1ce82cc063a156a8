#pragma once

#include <cstddef>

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

/// Copies `box`, which is not empty and lies inside both frames.
void copy_cells(const ConstCells& from, const Cells& to, const Box& box);

/// The values of `box` in C order: where they are if they are contiguous there, or else copied to `scratch`.
const std::byte* packed(const ConstCells& from, const Box& box, Scratch& scratch);

/// Writes `pattern`, of `pattern_bytes`, over and over into `size` bytes.
void repeat(const std::byte* pattern, std::size_t pattern_bytes, std::byte* to, std::size_t size);

}  // namespace slabio::detail
