#include "geometry/coverage.hpp"

#include <algorithm>
#include <utility>

#include "geometry/region_sets.hpp"
#include "geometry/sweep.hpp"

namespace slabio::detail {

Coverage::Coverage(std::span<const Region> regions) {
    for (const Region& region : regions) {
        insert(region);
    }
}

void Coverage::insert(const Region& region) {
    patterns_.set(index_.size(), region.pattern);
    index_.insert(region.box);
}

bool Coverage::holds_as_one(const Region& region) const {
    constexpr std::size_t most_compared = 16;
    const std::vector<std::size_t> over = index_.find(region.box, most_compared);
    const auto holds = [&](std::size_t number) {
        return patterns_[number] ? Region{index_[number], patterns_[number]} == region
                                 : contains(index_[number], region.box);
    };
    return std::ranges::any_of(over, holds);
}

void Coverage::insert_unless_held(const Region& region) {
    if (!holds_as_one(region)) {
        insert(region);
    }
}

std::size_t Coverage::end_of_whole_rows(const Shape& shape, std::size_t first, std::size_t end) const {
    const Box rows = steps_of(shape, first, end - first);
    for (const Region& hole : rows.cells() > 0 ? holes_in({rows}) : std::vector<Region>()) {
        end = std::min(end, cell_at(hole.box, hole.has_runs() ? hole.pattern->runs[0].start : 0)[0]);
    }
    return end;
}

void Coverage::unite_if_scattered(Unions& unions) {
    if (constexpr std::size_t few = 16; index_.size() > std::max(few, 2 * united_)) {
        *this = Coverage(unions.of(regions()).regions);
        united_ = index_.size();
    }
}

std::vector<Region> Coverage::regions() const {
    std::vector<Region> all;
    all.reserve(index_.size());
    for (std::size_t number = 0; number < index_.size(); ++number) {
        all.push_back({index_[number], patterns_[number]});
    }
    return all;
}

void Coverage::drop_from_step(std::size_t step) {
    const Coverage old = std::exchange(*this, {});
    for (std::size_t i = 0; i < old.index_.size(); ++i) {
        const Region region{old.index_[i], old.patterns_[i]};
        if (region.box.start[0] >= step) {
            continue;
        }
        Box later = region.box;
        later.start[0] = step;
        if (!overlap(region.box, later)) {
            insert(region);
            continue;
        }
        for (const Region& part : difference(region, std::vector{Region{later}})) {
            insert(part);
        }
    }
}

std::vector<Region> Coverage::regions_over(const Box& box) const {
    std::vector<Region> regions;
    for (const std::size_t number : index_.find(box)) {
        regions.push_back({index_[number], patterns_[number]});
    }
    return regions;
}

std::vector<Region> Coverage::holes_in(const Region& region) const {
    const std::vector<Region> over = regions_over(region.box);
    return over.empty() ? std::vector{region} : difference(region, over);
}

bool Coverage::surely_covers(const Box& box) const {
    const auto holds = [&](std::size_t number) {
        return number < index_.size() && !patterns_[number] && contains(index_[number], box);
    };
    if (!holds(last_holder_)) {
        const auto found = index_.find(box, 1);
        last_holder_ = found.empty() ? last_holder_ : found[0];
    }
    return holds(last_holder_);
}

std::vector<Box> Coverage::uncovered(const Box& box) const {
    std::vector<Box> boxes;
    if (box.cells() == 0) {
        return boxes;
    }
    bool scattered = false;
    for (const Region& hole : holes_in({box})) {
        for_each_box_of(hole, [&](const Box& part) { boxes.push_back(part); });
        scattered = scattered || !hole.is_box();
    }
    return scattered ? covered_by(box, boxes) : boxes;
}

std::vector<Box> Coverage::covered(const Box& box) const {
    return not_covered_by(box, uncovered(box));
}

}  // namespace slabio::detail
