#include "exchange/merger.hpp"

#include <algorithm>

#include "exchange/decisions.hpp"
#include "exchange/tile_buffer.hpp"
#include "geometry/region_sets.hpp"
#include "geometry/sweep.hpp"

namespace slabio::detail {
namespace {

/// Whether the regions are boxes that leave no hole in `bounds`.
bool fill_up(const Box& bounds, std::span<const Region> regions) {
    std::vector<Box> boxes;
    std::size_t cells = 0;
    for (const Region& region : regions) {
        if (!region.is_box()) {
            return false;
        }
        cells += boxes.emplace_back(region.box).cells();
    }
    return cells >= bounds.cells() && not_covered_by(bounds, boxes).empty();
}

/// The least part of a tile that holds a box, and is one run.
Box slab_over(const Box& tile, const Box& box) {
    return slab_around(tile, offset_in(tile, box.start), offset_in(tile, last_cell(box)));
}

bool has_short_rows(const Layout& layout, const Box& tile, const Box& box) {
    return fills_holes(layout, box.cells() / run_length(box.count, tile.count),
                       slab_over(tile, box).cells() * layout.cell_bytes());
}

/// Only there is a read costly, and an aggregator that fills holes sure to have been the tile's only writer.
bool tracks_blanks(const Layout& layout) {
    return layout.is_incoherent && layout.starts_blank;
}

}  // namespace

/// Whether nothing has been written to a fragment's tile from that cell on.
bool Merger::is_blank(const Fragment& fragment, std::size_t first_cell) const {
    const auto written = written_ends_.find({fragment.variable, fragment.tile});
    return tracks_blanks(layouts_[fragment.variable]) &&
           (written == written_ends_.end() || written->second <= first_cell);
}

void Merger::write(std::span<const Parcel> parcels, Role role) {
    for (std::size_t done = 0, most = RoundLimit().fragments; done < parcels.size(); done += most) {
        write_some(parcels.subspan(done, std::min(most, parcels.size() - done)), role);
    }
}

void Merger::write_some(std::span<const Parcel> parcels, Role role) {
    const Layout& layout = layouts_[parcels[0].fragment.variable];
    const Box tile = layout.tiling.box(parcels[0].fragment.tile);
    regions_.clear();
    for (const Parcel& parcel : parcels) {
        regions_.push_back(parcel.region(tile));
    }
    if (layout.compressed) {
        compress(parcels, tile);
        return;
    }
    role.may_fill_holes = role.may_fill_holes && order_.reads_the_truth(parcels[0].fragment.variable, tile);
    StagedBox staged = parcels.size() == 1 && regions_[0].is_box() &&
                               !(role.may_fill_holes && has_short_rows(layout, tile, regions_[0].box))
                           ? stage_one(parcels[0])
                           : stage_merged(parcels, tile, role.may_fill_holes);
    if (tracks_blanks(layout)) {
        std::size_t& end = written_ends_[{parcels[0].fragment.variable, parcels[0].fragment.tile}];
        end = std::max(end, offset_in(tile, last_cell(staged.place.box)) + 1);
    }
    if (role.is_aggregator && layout.collective) {
        tiles_.collect(std::move(staged));
    } else {
        tiles_.write(std::move(staged));
    }
}

StagedBox Merger::stage_one(Parcel parcel) {
    const std::size_t variable = parcel.fragment.variable;
    // A collective write comes later than this call, so it borrows only what has an owner.
    std::byte* const place = parcel.is_lent || !layouts_[variable].collective ? parcel.place() : nullptr;
    if (auto borrowed =
            tiles_.borrow(variable, regions_[0].box, place, parcel.is_lent ? parcel.owner : nullptr)) {
        parcel.leave_in_place();
        return std::move(*borrowed);
    }
    StagedBox staged = tiles_.stage(variable, regions_[0].box);
    parcel.move_to(staged.values.get(), profile_);
    return staged;
}

StagedBox Merger::stage_merged(std::span<const Parcel> parcels, const Box& tile, bool may_fill_holes) {
    const std::size_t variable = parcels[0].fragment.variable;
    const std::size_t cell_bytes = layouts_[variable].cell_bytes();
    const auto filled = [&](StagedBox staged) {
        scatter_all(parcels, {staged.values.get(), staged.place.box, cell_bytes});
        return staged;
    };
    const Box bounds = bounds_of(regions_);
    if (fill_up(bounds, regions_) && !(may_fill_holes && has_short_rows(layouts_[variable], tile, bounds))) {
        return filled(tiles_.stage(variable, bounds));
    }
    const Box slab = slab_over(tile, bounds);
    const Spread spread = spreads_.of(tile, regions_);
    if (spread.cells == slab.cells()) {
        return filled(tiles_.stage(variable, slab));
    }
    const bool fills =
        may_fill_holes && fills_holes(layouts_[variable], spread.runs, slab.cells() * cell_bytes);
    if (fills) {
        order_.note_filled_holes();
    }
    if (fills && is_blank(parcels[0].fragment, offset_in(tile, slab.start))) {
        StagedBox staged = tiles_.stage(variable, slab);
        std::fill_n(staged.values.get(), slab.cells() * cell_bytes, std::byte{0});
        return filled(std::move(staged));
    }
    return filled(tiles_.stage(variable, slab, mask_of(slab, regions_), fills));
}

void Merger::compress(std::span<const Parcel> parcels, const Box& tile) {
    const std::size_t variable = parcels[0].fragment.variable;
    SharedBytes chunk = chunks_.stage(variable);
    if (parcels.size() == 1 && regions_[0] == Region{tile}) {
        Parcel(parcels[0]).move_to(chunk.get(), profile_);
    } else {
        if (!fill_up(tile, regions_) && spreads_.of(tile, regions_).cells < tile.cells()) {
            chunks_.read_to_merge(variable, tile, chunk.get());
        }
        scatter_all(parcels, {chunk.get(), tile, layouts_[variable].cell_bytes()});
    }
    chunks_.collect(variable, tile, std::move(chunk));
}

/// End to end, which a part of a span or of the program's memory need not be.
const std::byte* Merger::values_of(const Parcel& parcel) {
    Parcel copy = parcel;
    if (const std::byte* place = copy.place()) {
        copy.leave_in_place();
        return place;
    }
    std::byte* room = packing_.get(std::max<std::size_t>(tile_bytes_limit, parcel.fragment.bytes));
    copy.move_to(room, profile_);
    return room;
}

void Merger::scatter_all(std::span<const Parcel> parcels, const Cells& buffer) {
    for (std::size_t i = 0; i < parcels.size(); ++i) {
        const std::byte* values = values_of(parcels[i]);
        const auto copying = profile_.copying(parcels[i].fragment.bytes);
        scatter_into_tile(values, regions_[i], buffer);
    }
}

}  // namespace slabio::detail
