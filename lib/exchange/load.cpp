#include "exchange/load.hpp"

#include <set>

namespace slabio::detail {

std::vector<Parcel> next_load(std::span<const Piece>& pieces, const std::vector<Layout>& layouts, Route route,
                              const std::function<void(const Parcel&)>& direct) {
    std::vector<Parcel> load;
    std::set<std::pair<std::size_t, std::size_t>> tiles;
    for (; !pieces.empty() && load.size() < load_fragments; pieces = pieces.subspan(1)) {
        const Layout& layout = layouts[pieces[0].variable];
        for_each_parcel(pieces[0], layout, [&](const Parcel& parcel, const Box& box) {
            const std::pair<std::size_t, std::size_t> tile(parcel.fragment.variable, parcel.fragment.tile);
            if (goes_direct(route, layout, box, parcel.region(box)) && !tiles.contains(tile)) {
                direct(parcel);
            } else {
                tiles.insert(tile);
                load.push_back(parcel);
            }
        });
    }
    sort_by_tile(load);
    return load;
}

}  // namespace slabio::detail
