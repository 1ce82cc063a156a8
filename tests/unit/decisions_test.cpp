#include "exchange/decisions.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "progress/schedule.hpp"

namespace slabio::test {
namespace {

using namespace detail;
using Kind = Stop::Kind;

std::vector<Kind> collective_kinds(const std::vector<Stop>& stops) {
    std::vector<Kind> kinds;
    for (const Stop& stop : stops) {
        if (stop.kind != Kind::independent) {
            kinds.push_back(stop.kind);
        }
    }
    return kinds;
}

std::size_t count(const std::vector<Stop>& stops, Kind kind) {
    return static_cast<std::size_t>(
        std::count_if(stops.begin(), stops.end(), [&](auto& s) { return s.kind == kind; }));
}

TEST(Schedule, SpreadsCheckpointsEvenlyUpToTheLastBlock) {
    EXPECT_EQ(
        checkpoint_schedule(10, 4, 4),
        (std::vector<Stop>{
            {3, Kind::collective}, {5, Kind::collective}, {8, Kind::collective}, {10, Kind::collective}}));
}

TEST(Schedule, IndependentCheckpointsMakeUpForASmallMinimum) {
    EXPECT_EQ(
        checkpoint_schedule(8, 2, 4),
        (std::vector<Stop>{
            {2, Kind::independent}, {4, Kind::collective}, {6, Kind::independent}, {8, Kind::collective}}));
    EXPECT_EQ(count(checkpoint_schedule(100, 0, 20), Kind::independent), 20);
    EXPECT_TRUE(checkpoint_schedule(0, 0, 20).empty());
}

TEST(Schedule, ExchangesKeepTheBufferFromOverflowing) {
    EXPECT_EQ(buffer_loads(800 * mebibyte, 64 * mebibyte, 20), 1);
    EXPECT_EQ(buffer_loads(2000 * mebibyte, 64 * mebibyte, 20), 3);
    const auto stops = checkpoint_schedule(1000, 500, 20, 3);
    EXPECT_EQ(count(stops, Kind::collective), 20);
    EXPECT_EQ(count(stops, Kind::exchange), 40);
}

TEST(Schedule, AllRanksGetTheSameCollectiveStopsWhateverTheirCounts) {
    for (std::size_t trial = 0; trial < 3000; ++trial) {
        const std::size_t minimum = trial % 70;
        const std::size_t wanted = 1 + trial % 23;
        const std::size_t loads = trial % 6;
        const std::size_t own = minimum + trial * trial % 1009;
        const auto stops = checkpoint_schedule(own, minimum, wanted, loads);
        ASSERT_EQ(collective_kinds(stops),
                  collective_kinds(checkpoint_schedule(minimum, minimum, wanted, loads)));
        ASSERT_EQ(count(stops, Kind::collective), std::min(wanted, minimum));
        ASSERT_EQ(stops.size() - count(stops, Kind::exchange), std::min(wanted, own));
        ASSERT_EQ(stops.empty() ? 0 : stops.back().after_blocks, own);
        for (std::size_t i = 1; i < stops.size(); ++i) {
            ASSERT_LT(stops[i - 1].after_blocks, stops[i].after_blocks);
        }
    }
}

TEST(Routing, LongRunsAndWholeTilesGoDirect) {
    const Layout square = layout_of({12288, 12288}, {512, 512}, 8);
    const Box tile{{0, 0}, {512, 512}};
    EXPECT_TRUE(goes_direct(Route::automatic, square, tile, tile));
    EXPECT_TRUE(goes_direct(Route::automatic, square, tile, {{0, 0}, {96, 512}}));
    EXPECT_FALSE(goes_direct(Route::automatic, square, tile, {{0, 0}, {96, 96}}));
    EXPECT_TRUE(goes_direct(Route::direct, square, tile, {{0, 0}, {96, 96}}));
    EXPECT_FALSE(goes_direct(Route::exchange, square, tile, tile));
}

TEST(Routing, ContiguousTilesFollowTheStripeSize) {
    EXPECT_EQ(layout_of({4096, 1024}, {}, 4, mebibyte).tiling.box(1), (Box{{256, 0}, {256, 1024}}));
}

TEST(Routing, AggregatorsShareTilesEvenlyAtAHundredThousandRanks) {
    const Aggregators aggregators(100'000, 1000);
    std::map<int, int> tiles;
    for (std::size_t tile = 0; tile < 83'000; ++tile) {
        ++tiles[aggregators.owner(3, tile)];
    }
    EXPECT_EQ(tiles.size(), 1000);
    for (const auto& [rank, owned] : tiles) {
        EXPECT_EQ(rank % 100, 0);
        EXPECT_EQ(owned, 83);
    }
    EXPECT_EQ(Aggregators(3, 50).owner(0, 5), 2);
}

TEST(Routing, RoundsAreBoundedAndCutATileOnlyIfItIsTooLargeAlone) {
    std::vector<Parcel> parcels;
    for (const std::uint64_t tile : {0U, 0U, 1U, 1U, 2U, 3U, 3U, 3U, 3U, 4U}) {
        parcels.push_back({{tile, 0, 10, 0, 0}, nullptr});
    }
    EXPECT_EQ(round_ends(parcels, {.bytes = 30}), (std::vector<std::size_t>{2, 5, 8, 10}));
    EXPECT_EQ(round_ends(parcels, {.fragments = 4}), (std::vector<std::size_t>{4, 5, 9, 10}));
}

}  // namespace
}  // namespace slabio::test
