#include "geometry/cell_set.hpp"

#include <algorithm>
#include <utility>

#include "geometry/box_union.hpp"
#include "geometry/sweep.hpp"
#include "geometry/triangle.hpp"

namespace slabio::detail {
namespace {

Box rows_of(const Box& box) {
    return {{box.start[0]}, {box.count[0]}};
}

/// Joins the series that have the same cells in each row, and follow one another.
std::vector<Region> joined(std::vector<Region> series) {
    std::ranges::stable_sort(series, {}, [](const Region& each) { return each.box.start[0]; });
    std::vector<Region> all;
    std::vector<std::size_t> open;  // those that the next may continue
    for (const Region& next : series) {
        const std::size_t row = next.box.start[0];
        std::erase_if(open, [&](std::size_t each) { return end_of(all[each].box, 0) < row; });
        const auto earlier = std::ranges::find_if(open, [&](std::size_t each) {
            const Region& last = all[each];
            return end_of(last.box, 0) == row &&
                   Region{in_rows(last.box, row, next.box.count[0]), last.pattern} == next;
        });
        if (earlier != open.end()) {
            all[*earlier].box.count[0] += next.box.count[0];
            continue;
        }
        if (constexpr std::size_t most_compared = 64; open.size() < most_compared) {
            open.push_back(all.size());
        }
        all.push_back(next);
    }
    return all;
}

}  // namespace

CellSet::CellSet(std::span<const Region> regions) {
    for (const Region& region : regions) {
        insert(region);
    }
}

void CellSet::insert(const Region& region) {
    patterns_.set(index_.size(), region.pattern);
    index_.insert(region.box);
}

Region CellSet::entry(std::size_t number, std::size_t row) const {
    return {number < series_ ? in_rows(index_[number], row, 1) : index_[number], patterns_[number]};
}

void CellSet::add_regions(std::size_t number, const Box& box, std::vector<Region>& regions) const {
    const Box rows = number < series_ ? intersection(rows_of(index_[number]), rows_of(box)) : Box{{0}, {1}};
    for (std::size_t row = rows.start[0]; row < end_of(rows, 0); ++row) {
        regions.push_back(entry(number, row));
    }
}

bool CellSet::holds_as_one(const Region& region) const {
    constexpr std::size_t most_compared = 16;
    const std::vector<std::size_t> over = index_.find(region.box, most_compared);
    const auto holds = [&](std::size_t number) {
        return patterns_[number] ? entry(number, region.box.start[0]) == region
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
    if (constexpr std::size_t few = 16; index_.size() <= std::max(few, 2 * united_)) {
        return;
    }
    if (patterns_.are_all_null()) {
        unite(unions);
        return;
    }
    auto [series, parts] = split_off_settled_rows();
    const std::size_t expanded = parts.size() - (index_.size() - series_);
    assign(std::move(series), unions.of(parts).regions);
    united_ = index_.size() + expanded;
}

CellSet::Split CellSet::split_off_settled_rows() const {
    Split split;
    CellSet touched;
    for (std::size_t number = series_; number < index_.size(); ++number) {
        touched.insert({rows_of(split.others.emplace_back(entry(number, 0)).box)});
    }
    for (std::size_t number = 0; number < series_; ++number) {
        for (const Box& rows : touched.covered(rows_of(index_[number]))) {
            add_regions(number, rows, split.others);
        }
        for (const Box& rows : touched.uncovered(rows_of(index_[number]))) {
            split.series.push_back(
                {in_rows(index_[number], rows.start[0], rows.count[0]), patterns_[number]});
        }
    }
    return split;
}

void CellSet::assign(std::vector<Region> series, std::span<const Region> regions) {
    std::vector<Region> others;
    for (const Region& region : regions) {
        (region.pattern && region.box.count[0] == 1 ? series : others).push_back(region);
    }
    *this = {};
    for (const Region& each : joined(std::move(series))) {
        each.box.count[0] > 1 ? insert(each) : others.push_back(each);
    }
    series_ = index_.size();
    std::ranges::for_each(others, [&](const Region& each) { insert(each); });
}

std::vector<Region> CellSet::regions() const {
    std::vector<Region> all;
    all.reserve(index_.size());
    for (std::size_t number = 0; number < index_.size(); ++number) {
        add_regions(number, index_[number], all);
    }
    return all;
}

void CellSet::drop_from_step(std::size_t step) {
    for (const Region& region : std::exchange(*this, {}).regions()) {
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
        add_regions(number, box, regions);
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
        if (patterns_[number]) {
            lacking = box.cells();
            for_each_run_in(entry(number, box.start[0]), box, [&](const Run& run) { lacking -= run.length; });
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
