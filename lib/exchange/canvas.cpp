#include "exchange/canvas.hpp"

namespace slabio::detail {
namespace {

/// Calls `copy(place on the canvas, cells, the size of one)` for each run of a region with a pattern.
template <class Copy>
void for_each_place(const Region& region, const Cells& canvas, Copy copy) {
    with_known_size(canvas.cell_bytes, [&](auto size) {
        if (!region.has_runs()) {
            for_each_strided_run(region, canvas.frame, [&, data = canvas.data](const Run& run) {
                copy(data + run.start * size, run.length, size);
            });
            return;
        }
        // The box of runs is itself one run of the tile.
        std::byte* first = canvas.data + offset_in(canvas.frame, region.box.start) * size;
        for (const Run& run : region.pattern->runs) {
            copy(first + run.start * size, run.length, size);
        }
    });
}

}  // namespace

void paint(const std::byte* values, const Region& region, const Cells& canvas) {
    if (region.is_box()) {
        copy_cells({values, region.box, canvas.cell_bytes}, canvas, region.box);
        return;
    }
    for_each_place(region, canvas, [values](std::byte* place, std::size_t cells, auto size) mutable {
        copy_run(values, place, cells, size);
        values += cells * size;
    });
}

void lift(const Cells& canvas, const Region& region, std::byte* values) {
    if (region.is_box()) {
        copy_cells({canvas.data, canvas.frame, canvas.cell_bytes}, {values, region.box, canvas.cell_bytes},
                   region.box);
        return;
    }
    for_each_place(region, canvas, [values](const std::byte* place, std::size_t cells, auto size) mutable {
        copy_run(place, values, cells, size);
        values += cells * size;
    });
}

}  // namespace slabio::detail
