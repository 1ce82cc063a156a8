#include "geometry/gaps.hpp"

#include "geometry/triangle.hpp"

namespace slabio::detail {

std::vector<Box> gaps_in(const Box& box, const Coverage& written, Triangle triangle) {
    std::vector<Box> gaps = written.uncovered(box);
    std::erase_if(gaps, [&](const Box& gap) { return cells_in(triangle, gap) == 0; });
    return gaps;
}

std::optional<Box> a_gap_in(const Region& region, const Coverage& written, Triangle triangle) {
    std::optional<Box> gap;
    for (const Region& hole : written.holes_in(region)) {
        for_each_box_of(hole, [&](const Box& box) {
            if (!gap && cells_in(triangle, box) > 0) {
                gap = box;
            }
        });
        if (gap) {
            break;
        }
    }
    return gap;
}

}  // namespace slabio::detail
