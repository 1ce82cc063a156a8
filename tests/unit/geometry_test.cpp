#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "geometry/box_index.hpp"
#include "geometry/box_union.hpp"
#include "geometry/cell_set.hpp"
#include "geometry/cells.hpp"
#include "geometry/sweep.hpp"
#include "geometry/tiling.hpp"
#include "geometry/triangle.hpp"
#include "support/plain_array.hpp"

namespace slabio::test {
namespace {

using namespace detail;

class Geometry : public testing::TestWithParam<std::size_t> {
protected:
    Geometry() {
        for (std::size_t d = 0; d < GetParam() % 5; ++d) {
            shape.push_back(dice.between(1, 12));
        }
    }

    /// How many of the boxes hold each cell.
    [[nodiscard]] std::vector<int> counts(const std::vector<Box>& boxes) const {
        std::vector<int> result(shape.cells());
        for (const Box& box : boxes) {
            for (const std::size_t flat : flat_cells(shape, box)) {
                ++result[flat];
            }
        }
        return result;
    }

    Dice dice{GetParam()};
    Shape shape;
};

INSTANTIATE_TEST_SUITE_P(Seeds, Geometry, testing::Range<std::size_t>(0, 40));

TEST_P(Geometry, CoveredAndUncoveredSplitABoxExactly) {
    CellSet index;
    std::vector<Box> boxes;
    for (std::size_t left = dice.between(0, 12); left > 0; --left) {
        index.insert({boxes.emplace_back(dice.box_in(shape))});
    }
    const Box frame = dice.box_in(shape);
    std::vector<int> covered = counts({frame});
    std::vector<int> uncovered = covered;
    const std::vector<int> held = counts(boxes);
    for (std::size_t flat = 0; flat < held.size(); ++flat) {
        (held[flat] > 0 ? uncovered : covered)[flat] = 0;
    }
    EXPECT_EQ(counts(index.covered(frame)), covered);
    EXPECT_EQ(counts(index.uncovered(frame)), uncovered);
}

TEST_P(Geometry, PartitionMergesBackIntoOneBox) {
    EXPECT_EQ(covered_by(whole(shape), dice.partition(shape, 60)), std::vector{whole(shape)});
}

TEST_P(Geometry, UnionHasEachCellOfAnyBoxOnce) {
    std::vector<Box> boxes = dice.partition(shape, 300);
    boxes.resize(GetParam() % 2 == 0 ? divide_up(2 * boxes.size(), 3) : 0);
    for (std::size_t left = dice.between(1, 4); left > 0; --left) {
        boxes.push_back(dice.box_in(shape));
    }
    PackedBoxes all;
    for (const Box& box : boxes) {
        all.push_back(box);
        ASSERT_EQ(all[all.size() - 1], box);
    }
    std::vector<int> expected = counts(boxes);
    std::ranges::replace_if(
        expected, [](int count) { return count > 1; }, 1);
    EXPECT_EQ(counts(union_of(all)), expected);
}

TEST_P(Geometry, IndexFindsWhatAPlainSearchFinds) {
    BoxIndex index;
    std::vector<Box> boxes;
    for (std::size_t left = dice.between(100, 1300); left > 0; --left) {
        index.insert(boxes.emplace_back(dice.box_in(shape)));
    }
    const Box query = dice.box_in(shape);
    const std::vector<int> inside = counts({query});
    std::vector<std::size_t> expected;
    for (std::size_t i = 0; i < boxes.size(); ++i) {
        const auto cells = flat_cells(shape, boxes[i]);
        if (std::any_of(cells.begin(), cells.end(), [&](std::size_t flat) { return inside[flat] > 0; })) {
            expected.push_back(i);
        }
    }
    std::vector<std::size_t> found = index.find(query);
    std::sort(found.begin(), found.end());
    EXPECT_EQ(found, expected);
}

TEST_P(Geometry, FragmentsCoverAPieceOnceAndStayInBoundedTilesOfOneChunk) {
    const Shape chunk = dice.box_in(shape).count;
    const std::size_t most = dice.between(1, 40);
    const Tiling tiling(shape, chunk, most);
    const Box piece = dice.box_in(shape);
    std::vector<Box> fragments;
    tiling.for_each_fragment(piece, [&](std::size_t tile, const Box& tile_box, const Box& fragment) {
        EXPECT_EQ(tiling.box(tile), tile_box);
        EXPECT_LE(tile_box.cells(), most);
        for (std::size_t d = 0; d < shape.size(); ++d) {
            EXPECT_EQ(tile_box.start[d] / chunk[d], (end_of(tile_box, d) - 1) / chunk[d]);
        }
        fragments.push_back(fragment);
    });
    EXPECT_EQ(counts(fragments), counts({piece}));
}

TEST_P(Geometry, SlabsAndRunsFollowOneAnotherInCOrder) {
    const Box box = dice.box_in(shape);
    std::vector<std::size_t> by_slabs;
    for_each_slab(box, dice.between(1, 40), [&](const Box& slab) {
        const auto cells = flat_cells(shape, slab);
        by_slabs.insert(by_slabs.end(), cells.begin(), cells.end());
    });
    std::vector<std::size_t> by_runs;
    for_each_run(box, shape, [&](const Box& run) {
        by_runs.resize(by_runs.size() + run.cells());
        std::iota(by_runs.end() - static_cast<std::ptrdiff_t>(run.cells()), by_runs.end(),
                  flat_cells(shape, run)[0]);
    });
    EXPECT_EQ(by_slabs, flat_cells(shape, box));
    EXPECT_EQ(by_runs, flat_cells(shape, box));
}

TEST_P(Geometry, PackingTakesJustTheBox) {
    const auto array = values_of<int>(shape, whole(shape));
    const Box box = dice.box_in(shape);
    Scratch scratch;
    const auto* got = reinterpret_cast<const int*>(
        packed({std::as_bytes(std::span(array)).data(), whole(shape), sizeof(int)}, box, scratch));
    EXPECT_EQ(std::vector(got, got + box.cells()), values_of<int>(shape, box));
}

TEST_P(Geometry, TriangleCountsMatchALoop) {
    const Shape matrix{dice.between(1, 30), dice.between(1, 30)};
    const Box box = dice.box_in(matrix);
    std::size_t lower = 0;
    std::size_t upper = 0;
    for (const std::size_t flat : flat_cells(matrix, box)) {
        lower += flat % matrix[1] <= flat / matrix[1] ? 1U : 0U;
        upper += flat % matrix[1] >= flat / matrix[1] ? 1U : 0U;
    }
    EXPECT_EQ(cells_in(Triangle::lower, box), lower);
    EXPECT_EQ(cells_in(Triangle::upper, box), upper);
}

}  // namespace
}  // namespace slabio::test
