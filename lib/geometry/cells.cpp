#include "geometry/cells.hpp"

#include <algorithm>
#include <cstring>

#include "geometry/boxes.hpp"

namespace slabio::detail {

void copy_rows(const std::byte* from, std::ptrdiff_t from_stride, std::byte* to, std::ptrdiff_t to_stride,
               std::size_t rows, std::size_t bytes) {
    with_known_size(bytes, [=](auto size) {
        for (std::ptrdiff_t row = 0; row < static_cast<std::ptrdiff_t>(rows); ++row) {
            std::memcpy(to + row * to_stride, from + row * from_stride, size);
        }
    });
}

void copy_cells(const ConstCells& from, const Cells& to, const Box& box) {
    // The trailing dimensions that are contiguous on both sides make up a run.
    std::size_t outer = box.count.size();
    std::size_t run = from.cell_bytes;
    std::size_t from_stride = run;
    std::size_t to_stride = run;
    while (outer > 0 && run == from_stride && run == to_stride) {
        --outer;
        run *= box.count[outer];
        from_stride *= from.frame.count[outer];
        to_stride *= to.frame.count[outer];
    }
    const std::size_t rows = outer > 0 ? box.count[--outer] : 1;
    Shape cell = box.start;
    do {
        const std::byte* source = from.data + offset_in(from.frame, cell) * from.cell_bytes;
        std::byte* target = to.data + offset_in(to.frame, cell) * to.cell_bytes;
        copy_rows(source, static_cast<std::ptrdiff_t>(from_stride), target,
                  static_cast<std::ptrdiff_t>(to_stride), rows, run);
    } while (advance(cell, box, outer));
}

const std::byte* packed(const ConstCells& from, const Box& box, Scratch& scratch) {
    const std::size_t cells = box.cells();
    if (run_length(box.count, from.frame.count) == cells) {
        return from.data + offset_in(from.frame, box.start) * from.cell_bytes;
    }
    std::byte* copy = scratch.get(cells * from.cell_bytes);
    copy_cells(from, {copy, box, from.cell_bytes}, box);
    return copy;
}

void repeat(const std::byte* pattern, std::size_t pattern_bytes, std::byte* to, std::size_t size) {
    std::size_t done = std::min(pattern_bytes, size);
    std::memcpy(to, pattern, done);
    for (; done < size; done *= 2) {
        std::memcpy(to + done, to, std::min(done, size - done));
    }
}

}  // namespace slabio::detail
