// Boxes, strided boxes and maps as sets of cells.
#include <gtest/gtest.h>

#include <set>

#include "geometry/cell_set.hpp"
#include "geometry/region_sets.hpp"
#include "journal/settling.hpp"
#include "pieces/piece.hpp"
#include "support/drawn.hpp"

namespace slabio::test {
namespace {

using namespace detail;
using Numbers = std::set<std::size_t>;

class Regions : public testing::TestWithParam<std::size_t> {
protected:
    std::pair<Region, Numbers> draw() {
        for (;;) {
            const DrawnSelection drawn = draw_selection(dice, variable.shape);
            const std::vector<int> values(drawn.cells.size());
            if (const auto piece =
                    checked_piece(0, {variable}, drawn.selection, View<int>(values), Direction::write)) {
                Numbers cells(drawn.cells.begin(), drawn.cells.end());
                cells.erase(SIZE_MAX);
                return {piece->region, cells};
            }
        }
    }

    /// Fails if two of them share a cell.
    [[nodiscard]] Numbers cells_of(const std::vector<Region>& regions) const {
        Numbers cells;
        for (const Region& region : regions) {
            const std::size_t before = cells.size();
            for_each_box_of(region, [&](const Box& box) {
                const auto flat = flat_cells(variable.shape, box);
                cells.insert(flat.begin(), flat.end());
            });
            EXPECT_EQ(cells.size() - before, region.cells());
        }
        return cells;
    }

    Dice dice{GetParam()};
    AnyVariable variable{"v", Type::int32, {dice.between(1, 9), dice.between(1, 6), dice.between(1, 12)}};
};

INSTANTIATE_TEST_SUITE_P(Seeds, Regions, testing::Range<std::size_t>(0, 200));

TEST_P(Regions, UnionsAndHolesMatchPlainSets) {
    std::vector<Region> regions;
    Numbers all;
    for (std::size_t left = dice.between(1, 4); left > 0; --left) {
        const auto [region, cells] = draw();
        ASSERT_EQ(cells_of({region}), cells);
        regions.push_back(region);
        all.insert(cells.begin(), cells.end());
    }
    const Union united = Unions().of(regions);
    EXPECT_EQ(united.cells, all.size());

    CellSet coverage(united.regions);
    for (const std::size_t steps : {variable.shape[0], variable.shape[0] / 2}) {
        coverage.drop_from_step(steps);
        all.erase(all.lower_bound(steps * variable.shape[1] * variable.shape[2]), all.end());
        auto [asked, holes] = draw();
        std::erase_if(holes, [&](std::size_t cell) { return all.contains(cell); });
        EXPECT_EQ(cells_of(coverage.holes_in(asked)), holes);
        for (const Region& region : coverage.regions()) {
            EXPECT_TRUE(!coverage.surely_covers(region.box) || coverage.holes_in({region.box}).empty());
            const Box last = leading_box(region.box, offset_in(region.box, last_cell(region)), 1);
            EXPECT_TRUE(CellSet({&region, 1}).surely_covers(last));
        }
    }
}

TEST_P(Regions, StepsThatRepeatTheirCellsMatchPlainSets) {
    variable.shape[0] = 1;
    const std::vector usual{draw(), draw(), draw()};
    const std::size_t step_cells = variable.shape.cells();
    variable.shape[0] = 150;
    CellSet written;
    Unions unions;
    Numbers all;
    const auto put = [&](Region region, const Numbers& cells, std::size_t step) {
        region.box.start[0] += step;
        written.insert_unless_held(region);
        written.unite_if_scattered(unions);
        std::ranges::for_each(cells, [&](std::size_t cell) { all.insert(cell + step * step_cells); });
        EXPECT_TRUE(written.holes_in(region).empty());
    };
    const std::size_t a_step = dice.between(1, 2);
    for (std::size_t step = 0; step < variable.shape[0]; ++step) {
        for (std::size_t i = 0; i < a_step && dice.between(0, 30) > 0; ++i) {
            put(usual[i].first, usual[i].second, step);
        }
        if (dice.between(0, 20) == 0) {
            put(usual[2].first, usual[2].second, dice.between(0, step));
        }
        if (dice.between(0, 300) == 0) {
            const auto [region, cells] = draw();
            put(region, cells, 0);
        }
    }
    for (std::size_t cell = 0; cell < variable.shape.cells(); ++cell) {
        const Box box = leading_box(whole(variable.shape), cell, 1);
        ASSERT_EQ(written.holes_in({box}).empty(), all.contains(cell));
        ASSERT_TRUE(all.contains(cell) || (!written.surely_covers(box) && !written.holds_as_one({box})));
    }
    EXPECT_EQ(CellSet(written).unite(unions), all.size());
    written.drop_from_step(70);
    EXPECT_EQ(written.unite(unions), std::distance(all.begin(), all.lower_bound(70 * step_cells)));
}

TEST(LargeRegions, StepsUnderOneMaskTakeTheRoomOfAFew) {
    const SharedPattern runs = pattern_of(std::vector<slabio::Run>{{0, 2}, {5, 5}});
    for (const std::vector<SharedPattern>& patterns :
         {std::vector{runs}, std::vector{runs, pattern_of(Shape{1, 3})},
          std::vector{pattern_of(Shape{1, 3})}}) {
        CellSet written;
        Unions unions;
        for (std::size_t step = 0; step < 20'000; ++step) {
            for (const SharedPattern& pattern : patterns) {
                written.insert_unless_held({steps_of({1, 10}, step, 1), pattern});
                written.unite_if_scattered(unions);
            }
        }
        EXPECT_LT(written.region_count(), 20);
        EXPECT_EQ(written.holds_as_one({steps_of({1, 10}, 777, 1), patterns[0]}), patterns.size() == 1);
    }
}

TEST_P(Regions, EachCellGoesToItsLatestRecordAndRacesAreFound) {
    std::vector<Record> records;
    std::map<std::size_t, std::size_t> latest;
    for (std::size_t epoch = 0; epoch < 5; ++epoch) {
        const auto [region, cells] = draw();
        const bool revoked = dice.between(0, 3) == 0;
        records.push_back({.box = region.box,
                           .kind = revoked ? RecordKind::revoked : RecordKind::text,
                           .epoch = epoch,
                           .pattern = region.pattern});
        for (const std::size_t cell : cells) {
            latest[cell] = revoked ? SIZE_MAX : epoch;
        }
    }
    std::erase_if(latest, [](auto& each) { return each.second == SIZE_MAX; });
    const auto settle = [&](const detail::EntryReader::Visit& keep) {
        return detail::settle(
            {{variable}}, [&](auto& visit) { std::ranges::for_each(records, visit); }, keep);
    };
    std::vector<Overlap> races = settle([&](const Record& record) {
        for (const std::size_t cell : cells_of({record.region()})) {
            const auto node = latest.extract(cell);
            ASSERT_TRUE(node && node.mapped() == record.epoch) << cell;
        }
    });
    EXPECT_TRUE(latest.empty());
    EXPECT_TRUE(races.empty());

    const auto [a, cells_a] = draw();
    const auto [b, cells_b] = draw();
    Numbers common;
    std::ranges::set_intersection(cells_a, cells_b, std::inserter(common, common.end()));
    records = {{.box = a.box, .kind = RecordKind::text, .rank = 0, .pattern = a.pattern},
               {.box = b.box, .kind = RecordKind::text, .rank = 1, .pattern = b.pattern}};
    races = settle([](const Record& /*record*/) {});
    ASSERT_EQ(races.size(), common.empty() ? 0 : 1);
    EXPECT_TRUE(races.empty() || std::ranges::includes(common, cells_of({{races[0].box}})));
}

TEST(LargeRegions, StridesAreNotFlattenedAndWindowsJoinUp) {
    const Shape shape{3000, 3000};
    const std::vector<Region> halves{strided_region({{0, 0}, {3000, 1500}}, {1, 2}),
                                     strided_region({{0, 1}, {3000, 1500}}, {1, 2})};
    Unions unions;
    EXPECT_EQ(unions.of(halves).regions, std::vector{Region{whole(shape)}});
    EXPECT_EQ(unions.of(std::span(halves).first(1)).regions, std::vector{halves[0]});
    const Region all_but_one = region_of(whole(shape), {{0, 8'000'000}, {8'000'001, 999'999}});
    EXPECT_EQ(CellSet({&all_but_one, 1}).uncovered(whole(shape)), (std::vector<Box>{{{2666, 2000}, {1, 1}}}));
}

TEST(LargeRegions, TheFirstGapIsFoundWithoutVisitingTheRest) {
    // Column 5000 and every second one after it: a trillion runs, which first reach the diagonal in row 5000.
    const Region columns = strided_region({{0, 5000}, {1'000'000, 1'000'000}}, {1, 2});
    EXPECT_EQ(a_gap_in(columns, {}, Triangle::none), (Box{{0, 5000}, {1, 1}}));
    const Region few = strided_region({{0, 5000}, {6000, 20}}, {1, 2});
    EXPECT_EQ(a_gap_in(few, {}, Triangle::lower), (Box{{5000, 5000}, {1, 1}}));
    EXPECT_EQ(a_gap_in(clipped(few, whole({5000, 6000})).value(), {}, Triangle::lower), std::nullopt);
}

}  // namespace
}  // namespace slabio::test
