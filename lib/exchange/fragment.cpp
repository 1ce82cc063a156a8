#include "exchange/fragment.hpp"

#include <algorithm>

namespace slabio::detail {

void for_each_slice(const Piece& piece, const Layout& layout,
                    const std::function<void(const Slice&, const Box&)>& visit) {
    const auto hand_on = [&](std::size_t tile, const Box& tile_box, const Region& region, Memory memory) {
        visit({Fragment::of(piece.variable, tile, tile_box, region, layout.cell_bytes()), region.pattern,
               std::move(memory)},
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

void sort_by_tile(std::vector<Slice>& slices) {
    std::stable_sort(slices.begin(), slices.end(),
                     [](const Slice& a, const Slice& b) { return a.fragment.in_tile_before(b.fragment); });
}

std::span<const Slice> first_tile_of(std::span<const Slice> slices) {
    return {slices.begin(), std::ranges::find_if_not(slices, [&](const Slice& each) {
                return each.fragment.in_tile_of(slices[0].fragment);
            })};
}

void for_each_tile(std::span<const Slice> slices, const std::function<void(std::span<const Slice>)>& visit) {
    while (!slices.empty()) {
        const std::span<const Slice> tile = first_tile_of(slices);
        visit(tile);
        slices = slices.subspan(tile.size());
    }
}

}  // namespace slabio::detail
