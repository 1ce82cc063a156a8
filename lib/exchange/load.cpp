#include "exchange/load.hpp"

#include <set>

namespace slabio::detail {

std::vector<Slice> next_load(std::span<const Piece>& pieces, const std::vector<Layout>& layouts,
                             const std::function<void(const Slice&)>& direct) {
    std::vector<Slice> load;
    std::set<std::pair<std::size_t, std::size_t>> tiles;
    for (; !pieces.empty() && load.size() < load_fragments; pieces = pieces.subspan(1)) {
        const Layout& layout = layouts[pieces[0].variable];
        for_each_slice(pieces[0], layout, [&](const Slice& slice, const Box& box) {
            const std::pair<std::size_t, std::size_t> tile(slice.fragment.variable, slice.fragment.tile);
            if (is_read_alone(layout, box, slice.region(box)) && !tiles.contains(tile)) {
                direct(slice);
            } else {
                tiles.insert(tile);
                load.push_back(slice);
            }
        });
    }
    sort_by_tile(load);
    return load;
}

}  // namespace slabio::detail
