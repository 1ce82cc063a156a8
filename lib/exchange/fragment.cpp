#include "exchange/fragment.hpp"

#include <algorithm>

namespace slabio::detail {

std::byte* Parcel::place() const {
    const bool at_hand = memory.bytes == fragment.bytes && (passage == nullptr || passage->is_on_host());
    return at_hand ? contiguous(memory) : nullptr;
}

void Parcel::move_to(std::byte* room, Profile& profile) {
    const auto copying = profile.copying(fragment.bytes);
    const Memory values = std::exchange(memory, memory_at(room, fragment.bytes));
    is_lent = false;
    passage != nullptr ? std::exchange(passage, nullptr)->pass(values, room) : gather(values, room);
}

void Parcel::leave_in_place() {
    if (passage != nullptr) {
        std::exchange(passage, nullptr)->pass(memory, nullptr);
    }
}

void for_each_parcel(const Piece& piece, const Layout& layout,
                     const std::function<void(const Parcel&, const Box&)>& visit) {
    const auto hand_on = [&](std::size_t tile, const Box& tile_box, const Region& region, Memory memory) {
        visit({Fragment::of(piece.variable, tile, tile_box, region, layout.cell_bytes()), region.pattern,
               std::move(memory), 0, piece.passage, piece.loan, piece.loan != nullptr},
              tile_box);
    };
    if (!piece.map && piece.region.has_runs()) {
        const std::size_t tile = layout.tiling.tile_of(piece.region.box.start);
        hand_on(tile, layout.tiling.box(tile), piece.region, piece.memory);
        return;
    }
    if (!piece.map) {
        layout.tiling.for_each_fragment(piece.region.box,
                                        [&](std::size_t tile, const Box& tile_box, const Box& box) {
                                            if (const auto part = clipped(piece.region, box)) {
                                                hand_on(tile, tile_box, *part, piece.memory_of(part->box));
                                            }
                                        });
        return;
    }
    for (const MapCut& cut : piece.map->cuts(whole(piece.region.box.count), layout.tiling)) {
        Region region{cut.box, cut.pattern};
        if (layout.has_steps) {
            region.box.start[0] = piece.region.box.start[0];
        }
        if (cut.pattern->runs.size() == 1 && cut.pattern->run_cells == cut.box.cells()) {
            region.pattern = nullptr;
        }
        const std::size_t tile = layout.tiling.tile_of(region.box.start);
        hand_on(tile, layout.tiling.box(tile), region,
                picked(piece.memory, {piece.map, &cut.picks}, piece.cell_bytes()));
    }
}

void sort_by_tile(std::vector<Parcel>& parcels) {
    std::stable_sort(parcels.begin(), parcels.end(),
                     [](const Parcel& a, const Parcel& b) { return a.fragment.in_tile_before(b.fragment); });
}

std::span<const Parcel> first_tile_of(std::span<const Parcel> parcels) {
    return {parcels.begin(), std::ranges::find_if_not(parcels, [&](const Parcel& each) {
                return each.fragment.in_tile_of(parcels[0].fragment);
            })};
}

void for_each_tile(std::span<const Parcel> parcels,
                   const std::function<void(std::span<const Parcel>)>& visit) {
    while (!parcels.empty()) {
        const std::span<const Parcel> tile = first_tile_of(parcels);
        visit(tile);
        parcels = parcels.subspan(tile.size());
    }
}

}  // namespace slabio::detail
