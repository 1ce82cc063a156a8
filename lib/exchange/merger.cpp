#include "exchange/merger.hpp"

#include <algorithm>

#include "exchange/decisions.hpp"
#include "geometry/cells.hpp"
#include "geometry/region.hpp"

namespace slabio::detail {

void Merger::write(std::span<const Parcel> parcels) {
    while (!parcels.empty()) {
        const std::size_t most = std::min(parcels.size(), RoundLimit().fragments);
        std::size_t count = 1;
        while (count < most && parcels[count].fragment.in_tile_of(parcels[0].fragment)) {
            ++count;
        }
        write_tile(parcels.first(count));
        parcels = parcels.subspan(count);
    }
}

void Merger::write_tile(std::span<const Parcel> parcels) {
    const std::size_t variable = parcels[0].fragment.variable;
    const auto& [tiling, cell_bytes] = layouts_[variable];
    const Box tile = tiling.box(parcels[0].fragment.tile);
    Box frame = parcels[0].fragment.box(tile);
    if (parcels.size() == 1) {
        sink_.write(variable, frame, parcels[0].values);
        return;
    }
    boxes_.clear();
    for (const Parcel& parcel : parcels) {
        frame = bounding_box(frame, boxes_.emplace_back(parcel.fragment.box(tile)));
    }
    std::byte* canvas = canvas_.get(tile_bytes_limit);
    for (std::size_t i = 0; i < parcels.size(); ++i) {
        copy_cells({parcels[i].values, boxes_[i], cell_bytes}, {canvas, frame, cell_bytes}, boxes_[i]);
    }
    for (const Box& box : covered_by(frame, boxes_)) {
        sink_.write(variable, box, packed({canvas, frame, cell_bytes}, box, packing_));
    }
}

}  // namespace slabio::detail
