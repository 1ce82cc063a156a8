#include <gtest/gtest.h>

#include <slabio/batch.hpp>

#include "pieces/conversion.hpp"
#include "pieces/piece.hpp"
#include "support/drawn.hpp"
#include "support/expect_error.hpp"

namespace slabio::test {
namespace {

using namespace detail;

template <class Values>
concept CanBeBatched = requires(Batch batch, Variable<float> variable) {
    batch.add(variable, Box{}, std::declval<Values>());
};
static_assert(CanBeBatched<std::vector<float>&> && CanBeBatched<const std::array<float, 2>&> &&
              CanBeBatched<std::span<const float>> && CanBeBatched<View<float>>);
static_assert(!CanBeBatched<std::vector<float>> && !CanBeBatched<const std::vector<float>> &&
              !CanBeBatched<std::array<float, 2>> && !CanBeBatched<std::vector<double>&>);

template <class Parts>
concept CanBeSegments = requires {
    segments<float>(std::declval<Parts>());
};
static_assert(CanBeSegments<std::vector<std::vector<float>>&> &&
              CanBeSegments<std::vector<std::span<float>>> &&
              !CanBeSegments<std::vector<std::vector<float>>>);

template <class T>
std::vector<T> gathered(const Memory& memory) {
    std::vector<T> values(memory.bytes / sizeof(T));
    gather(memory, reinterpret_cast<std::byte*>(values.data()));
    return values;
}

TEST(Views, StridesGiveGhostCellsTransposesAndReversals) {
    const std::array<int, 12> grid{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    const std::size_t row = 4;
    EXPECT_EQ(gathered<int>(strided(&grid[5], {2, 2}, {row, 1}).memory()), (std::vector{5, 6, 9, 10}));
    EXPECT_EQ(gathered<int>(strided(grid.data(), {2, 3}, {1, row}).memory()),
              (std::vector{0, 4, 8, 1, 5, 9}));
    EXPECT_EQ(gathered<int>(strided(&grid[11], {3}, {-5}).memory()), (std::vector{11, 6, 1}));
    EXPECT_EQ(gathered<int>(strided(&grid[2], {3}, {0}).memory()), (std::vector{2, 2, 2}));
    EXPECT_FALSE(strided(grid.data(), {3}, {1}).writable());
}

TEST(Views, MemberNeedNotDivideItsStruct) {
    struct Particle {
        float mass;
        std::complex<float> charge;
    };
    std::vector<Particle> particles{{1, {2, 3}}, {4, {5, 6}}};
    EXPECT_EQ(gathered<std::complex<float>>(member(particles, &Particle::charge).memory()),
              (std::vector<std::complex<float>>{{2, 3}, {5, 6}}));
    EXPECT_TRUE(member(particles, &Particle::mass).writable());
}

TEST(Views, SegmentsTakeSpansVectorsAndViewsConstOrNot) {
    std::vector<std::uint8_t> first{1, 2};
    const std::vector<std::uint8_t> second{3, 4, 5};
    const auto view = segments<std::uint8_t>({std::span(second), first, strided(second.data(), {2}, {2})});
    EXPECT_EQ(gathered<std::uint8_t>(view.memory()), (std::vector<std::uint8_t>{3, 4, 5, 1, 2, 3, 5}));
    EXPECT_FALSE(view.writable());
    EXPECT_TRUE(segments<std::uint8_t>({std::span(first), {first.data(), 1}}).writable());
    EXPECT_EQ(segments<std::uint8_t>({}).size(), 0);
}

TEST(Views, WhatLiesEndToEndIsFoundToBeContiguous) {
    std::vector<int> values(100);
    const auto at = [&](std::size_t i) { return reinterpret_cast<std::byte*>(&values[i]); };
    const std::span all(values);
    EXPECT_EQ(contiguous(strided(&values[2], {3, 4, 5}, {20, 5, 1}).memory()), at(2));
    EXPECT_EQ(contiguous(segments<int>({all.first(10), all.subspan(10)}).memory()), at(0));
    const Memory gapped = segments<int>({all.first(10), all.subspan(12)}).memory();
    EXPECT_EQ(contiguous(gapped), nullptr);
    EXPECT_EQ(contiguous(slice(gapped, 11 * sizeof(int), 50 * sizeof(int))), at(13));
}

TEST(Views, FaultIsReportedWhenTheViewIsUsed) {
    const float* none = nullptr;
    const float one = 1;
    const auto faulty = [](const AnyView& view, std::string_view why) {
        return throws(ErrorCode::invalid_argument, {why}, [&] { return view.memory(); });
    };
    EXPECT_TRUE(faulty(strided(&one, {1, 1}, {1}), "2 lengths and 1 strides"));
    EXPECT_TRUE(faulty(strided(none, {2}, {1}), "null"));
    EXPECT_TRUE(faulty(strided(&one, {2}, {INT64_MAX}), "overflows"));
    EXPECT_TRUE(faulty(strided(&one, {1UL << 62U}, {0}), "overflows"));
    EXPECT_TRUE(
        faulty(segments<float>({std::span(&one, 1), strided(none, {2}, {1})}), "segment 1: it is null"));
    EXPECT_EQ(strided(none, {0, 5}, {5, 1}).memory().bytes, 0);
}

TEST(Views, AnyBoxOfAnyViewIsGatheredAndScatteredExactly) {
    for (std::size_t seed = 0; seed < 2000; ++seed) {
        Dice dice(seed);
        const Shape shape{dice.between(1, 4), dice.between(1, 5), dice.between(1, 6)};
        DrawnView<int> view(dice, shape.cells(), false);
        std::vector<int> all = values_of<int>(shape, whole(shape));
        scatter(reinterpret_cast<const std::byte*>(all.data()), view.view().memory());
        ASSERT_TRUE(view.holds(all)) << seed;

        const Box box = dice.box_in(shape);
        const Memory part = window(view.view().memory(), whole(shape), box, sizeof(int));
        ASSERT_EQ(gathered<int>(part), values_of<int>(shape, box)) << seed;
        const std::vector<int> others = values_of<int>(shape, box, 1);
        scatter(reinterpret_cast<const std::byte*>(others.data()), part);
        paste(all, shape, box, others);
        ASSERT_TRUE(view.holds(all)) << seed;
    }
}

TEST(Pieces, BoxesThatFollowOneAnotherBecomeOne) {
    const std::vector<int> values{1, 2, 3, 4, 5, 6, 7, 8};
    PieceList list;
    const auto add = [&](const Box& box, std::size_t first) {
        list.add({0, {box}, memory_at(&values[first], box.cells() * sizeof(int)), Type::int32});
    };
    add({{0, 4}, {1, 2}}, 6);
    add({{1, 4}, {2, 2}}, 0);
    add({{0, 6}, {3, 2}}, 0);  // beside them, but not next in C order
    const std::vector<Piece> pieces = list.finish();
    ASSERT_EQ(pieces.size(), 2);
    EXPECT_EQ(pieces[0].region.box, (Box{{0, 4}, {3, 2}}));
    EXPECT_EQ(gathered<int>(pieces[0].memory), (std::vector{7, 8, 1, 2, 3, 4}));
}

TEST(Pieces, MapIsCutOnceForEachTiling) {
    const IndexMap map(std::vector{7, 0, -1, 4});
    const Box frame = whole({2, 4});
    const auto* cuts = &map.analysis()->cuts(frame, Tiling({2, 4}, {2, 2}, 4));
    EXPECT_EQ(cuts->size(), 2);
    EXPECT_EQ(&IndexMap(map).analysis()->cuts(frame, Tiling({2, 4}, {2, 2}, 4)), cuts);
    EXPECT_EQ(map.analysis()->cuts(frame, Tiling({2, 4}, {}, 8)).size(), 1);
}

TEST(Widening, OnlyTypesThatHoldEveryValueAreWider) {
    std::string found;
    for (std::size_t from = 0; from < type_names.size(); ++from) {
        found += std::string(type_names.at(from)) + ":";
        for (std::size_t to = 0; to < type_names.size(); ++to) {
            if (to != from && holds_all_of(static_cast<Type>(to), static_cast<Type>(from))) {
                found += " " + std::string(type_names.at(to));
            }
        }
        found += "; ";
    }
    EXPECT_EQ(
        found,
        "int8: int16 int32 int64 float32 float64; "
        "uint8: int16 uint16 int32 uint32 int64 uint64 float32 float64; "
        "int16: int32 int64 float32 float64; uint16: int32 uint32 int64 uint64 float32 float64; "
        "int32: int64 float64; uint32: int64 uint64 float64; int64:; uint64:; float32: float64; float64:; "
        "complex64: complex128; complex128:; char:; ");
}

}  // namespace
}  // namespace slabio::test
