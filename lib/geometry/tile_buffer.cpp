#include "geometry/tile_buffer.hpp"

namespace slabio::detail {
namespace {

/// Calls `copy(place in the buffer, cells, the size of one)` for each run of a region with a pattern.
template <class Copy>
void for_each_place(const Region& region, const Cells& tile_buffer, Copy copy) {
    with_known_size(tile_buffer.cell_bytes, [&](auto size) {
        if (!region.has_runs() ||
            run_length(region.box.count, tile_buffer.frame.count) < region.box.cells()) {
            for_each_run_in(region, tile_buffer.frame, [&, data = tile_buffer.data](const Run& run) {
                copy(data + run.start * size, run.length, size);
            });
            return;
        }
        // The box of runs is itself one run of the buffer.
        std::byte* first = tile_buffer.data + offset_in(tile_buffer.frame, region.box.start) * size;
        for (const Run& run : region.pattern->runs) {
            copy(first + run.start * size, run.length, size);
        }
    });
}

}  // namespace

void scatter_into_tile(const std::byte* values, const Region& region, const Cells& tile_buffer) {
    if (region.is_box()) {
        copy_cells({values, region.box, tile_buffer.cell_bytes}, tile_buffer, region.box);
        return;
    }
    for_each_place(region, tile_buffer, [values](std::byte* place, std::size_t cells, auto size) mutable {
        copy_run(values, place, cells, size);
        values += cells * size;
    });
}

void gather_from_tile(const Cells& tile_buffer, const Region& region, std::byte* values) {
    if (region.is_box()) {
        copy_cells({tile_buffer.data, tile_buffer.frame, tile_buffer.cell_bytes},
                   {values, region.box, tile_buffer.cell_bytes}, region.box);
        return;
    }
    for_each_place(region, tile_buffer,
                   [values](const std::byte* place, std::size_t cells, auto size) mutable {
                       copy_run(place, values, cells, size);
                       values += cells * size;
                   });
}

void fill_regions(const Cells& cells, std::span<const Region> regions, std::span<const std::byte> value) {
    for (const Region& region : regions) {
        for_each_run_in(region, cells.frame, [&](const Run& run) {
            repeat(value.data(), value.size(), cells.data + run.start * cells.cell_bytes,
                   run.length * cells.cell_bytes);
        });
    }
}

}  // namespace slabio::detail
