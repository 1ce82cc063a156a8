#include "geometry/cell_set.hpp"

#include <algorithm>
#include <utility>

#include "geometry/box_union.hpp"
#include "geometry/sweep.hpp"
#include "geometry/triangle.hpp"

namespace slabio::detail {

CellSet::CellSet(std::span<const Region> regions) {
    for (const Region& region : regions) {
        insert(region);
    }
}

void CellSet::insert(const Region& region) {
    patterns_.set(index_.size(), region.pattern);
    index_.insert(region.box);
}

bool CellSet::holds_as_one(const Region& region) const {
    constexpr std::size_t most_compared = 16;
    const std::vector<std::size_t> over = index_.find(region.box, most_compared);
    const auto holds = [&](std::size_t number) {
        return patterns_[number] ? Region{index_[number], patterns_[number]} == region
                                 : contains(index_[number], region.box);
    };
    return std::ranges::any_of(over, holds);
}

void CellSet::insert_unless_held(const Region& region) {
    if (!holds_as_one(region)) {
        insert(region);
    }
}

std::size_t CellSet::end_of_whole_rows(const Shape& shape, std::size_t first, std::size_t end) const {
    const Box rows = steps_of(shape, first, end - first);
    for (const Region& hole : rows.cells() > 0 ? holes_in({rows}) : std::vector<Region>()) {
        end = std::min(end, cell_at(hole.box, hole.has_runs() ? hole.pattern->runs[0].start : 0)[0]);
    }
    return end;
}

std::size_t CellSet::unite(Unions& unions) {
    // Beside patterns, boxes are not united first: they could then span many steps, which would all have to
    // be compared at once.
    std::vector<Region> parts = patterns_.are_all_null() ? std::vector<Region>() : regions();
    for (const Box& box : parts.empty() ? union_of(index_.boxes()) : std::vector<Box>()) {
        parts.push_back({box});
    }
    const Union all = unions.of(parts);
    *this = CellSet(all.regions);
    united_ = index_.size();
    return all.cells;
}

void CellSet::unite_if_scattered(Unions& unions) {
    if (constexpr std::size_t few = 16; index_.size() > std::max(few, 2 * united_)) {
        unite(unions);
    }
}

std::vector<Region> CellSet::regions() const {
    std::vector<Region> all;
    all.reserve(index_.size());
    for (std::size_t number = 0; number < index_.size(); ++number) {
        all.push_back({index_[number], patterns_[number]});
    }
    return all;
}

void CellSet::drop_from_step(std::size_t step) {
    const CellSet old = std::exchange(*this, {});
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

std::vector<Region> CellSet::regions_over(const Box& box) const {
    std::vector<Region> regions;
    for (const std::size_t number : index_.find(box)) {
        regions.push_back({index_[number], patterns_[number]});
    }
    return regions;
}

std::vector<Region> CellSet::holes_in(const Region& region) const {
    const std::vector<Region> over = regions_over(region.box);
    return over.empty() ? std::vector{region} : difference(region, over);
}

bool CellSet::surely_covers(const Box& box) const {
    const auto holds = [&](std::size_t number) {
        if (number >= index_.size() || !contains(index_[number], box)) {
            return false;
        }
        std::size_t lacking = 0;
        if (const SharedPattern pattern = patterns_[number]) {
            lacking = box.cells();
            for_each_run_in({index_[number], pattern}, box, [&](const Run& run) { lacking -= run.length; });
        }
        return lacking == 0;
    };
    if (!holds(last_holder_)) {
        const auto found = index_.find(box, 1);
        last_holder_ = found.empty() ? last_holder_ : found[0];
    }
    return holds(last_holder_);
}

std::vector<Box> CellSet::uncovered(const Box& box) const {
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

std::vector<Box> CellSet::covered(const Box& box) const {
    return not_covered_by(box, uncovered(box));
}

namespace {

/// It looks through slabs that double in size, so that an early box of a large pattern is found early.
std::optional<Box> first_box_in(Triangle triangle, const Region& region) {
    constexpr std::size_t first_slab_cells = 65536;
    const std::size_t cells = cells_in(triangle, region.box) > 0 ? region.box.cells() : 0;
    std::optional<Box> found;
    for (std::size_t done = 0; !found && done < cells;) {
        const Box slab =
            region.is_box() ? region.box : leading_box(region.box, done, std::max(done, first_slab_cells));
        for_each_run_in(region, slab, [&](const Run& run) {
            for_each_box_of(slab, run, [&](const Box& box) {
                if (!found && cells_in(triangle, box) > 0) {
                    found = box;
                }
            });
        });
        done += slab.cells();
    }
    return found;
}

}  // namespace

std::vector<Box> gaps_in(const Box& box, const CellSet& written, Triangle triangle) {
    std::vector<Box> gaps = written.uncovered(box);
    std::erase_if(gaps, [&](const Box& gap) { return cells_in(triangle, gap) == 0; });
    return gaps;
}

std::optional<Box> a_gap_in(const Region& region, const CellSet& written, Triangle triangle) {
    for (const Region& hole : written.holes_in(region)) {
        if (const auto gap = first_box_in(triangle, hole)) {
            return gap;
        }
    }
    return std::nullopt;
}

}  // namespace slabio::detail
