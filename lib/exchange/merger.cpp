#include "exchange/merger.hpp"

#include <algorithm>

#include "exchange/decisions.hpp"
#include "exchange/tile_buffer.hpp"
#include "geometry/region_sets.hpp"
#include "geometry/sweep.hpp"

namespace slabio::detail {

void Merger::write(std::span<const Parcel> parcels, const Outlet& outlet) {
    for_each_tile(parcels, [&](std::span<const Parcel> tile) {
        for (std::size_t done = 0, most = RoundLimit().fragments; done < tile.size(); done += most) {
            write_tile(tile.subspan(done, std::min(most, tile.size() - done)), outlet);
        }
    });
}

Cells Merger::canvas_for(const Box& frame, std::size_t cell_bytes) {
    return {canvas_.get(std::max(tile_bytes_limit, frame.cells() * cell_bytes)), frame, cell_bytes};
}

/// End to end, which a part of a span need not be.
const std::byte* Merger::values_of(const Parcel& parcel) {
    if (const std::byte* place = parcel.place()) {
        return place;
    }
    std::byte* room = packing_.get(std::max<std::size_t>(tile_bytes_limit, parcel.fragment.bytes));
    Parcel(parcel).move_to(room, profile_);
    return room;
}

void Merger::paint_all(std::span<const Parcel> parcels, const Cells& tile_buffer) {
    for (std::size_t i = 0; i < parcels.size(); ++i) {
        const auto copying = profile_.copying(parcels[i].fragment.bytes);
        scatter_into_tile(values_of(parcels[i]), regions_[i], tile_buffer);
    }
}

void Merger::write_tile(std::span<const Parcel> parcels, const Outlet& outlet) {
    const Fragment& first = parcels[0].fragment;
    const Layout& layout = layouts_[first.variable];
    const Box tile = layout.tiling.box(first.tile);
    regions_.clear();
    bool boxes = true;
    for (const Parcel& parcel : parcels) {
        boxes = regions_.emplace_back(parcel.region(tile)).is_box() && boxes;
    }
    if (boxes && parcels.size() == 1 && (!layout.compressed || regions_[0].box == tile)) {
        outlet.write(first.variable, regions_[0].box, values_of(parcels[0]));
    } else if (boxes && !(layout.collective && outlet.read)) {
        write_boxes(parcels, outlet);
    } else {
        write_scattered(parcels, tile, outlet);
    }
}

void Merger::write_boxes(std::span<const Parcel> parcels, const Outlet& outlet) {
    const std::size_t variable = parcels[0].fragment.variable;
    const Cells tile_buffer = canvas_for(bounds_of(regions_), layouts_[variable].cell_bytes());
    paint_all(parcels, tile_buffer);
    std::vector<Box> boxes;
    boxes.reserve(regions_.size());
    for (const Region& region : regions_) {
        boxes.push_back(region.box);
    }
    for (const Box& box : covered_by(tile_buffer.frame, boxes)) {
        const std::byte* values =
            tile_buffer.data + offset_in(tile_buffer.frame, box.start) * tile_buffer.cell_bytes;
        if (run_length(box.count, tile_buffer.frame.count) < box.cells()) {
            const auto copying = profile_.copying(box.cells() * tile_buffer.cell_bytes);
            values = packed({tile_buffer.data, tile_buffer.frame, tile_buffer.cell_bytes}, box, packing_);
        }
        outlet.write(variable, box, values);
    }
}

void Merger::write_scattered(std::span<const Parcel> parcels, const Box& tile, const Outlet& outlet) {
    const std::size_t variable = parcels[0].fragment.variable;
    const Layout& layout = layouts_[variable];
    const auto [cells, runs, first, last] = spreads_.of(tile, regions_);
    const Cells tile_buffer = canvas_for(tile, layout.cell_bytes());
    const auto place_of = [&](const Box& box) {
        return tile_buffer.data + offset_in(tile, box.start) * tile_buffer.cell_bytes;
    };
    const Box slab = layout.compressed ? tile : slab_around(tile, first, last);
    const bool has_holes = cells < slab.cells();
    const bool at_once =
        !has_holes || (outlet.read && (layout.collective ||
                                       fills_holes_from_file(runs, slab.cells() * layout.cell_bytes())));
    if (at_once && has_holes) {
        outlet.read(variable, slab, place_of(slab));
    }
    paint_all(parcels, tile_buffer);
    const auto write = [&](const Box& box) { outlet.write(variable, box, place_of(box)); };
    if (at_once) {
        write(slab);
    } else {
        mask_of(tile, regions_).for_each_run([&](const Run& run) { for_each_box_of(tile, run, write); });
    }
}

}  // namespace slabio::detail
