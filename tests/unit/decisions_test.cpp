#include "exchange/decisions.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "journal/scheduler.hpp"

namespace slabio::test {
namespace {

using namespace detail;
using namespace std::chrono_literals;

std::size_t collective(const std::vector<Stop>& stops) {
    return static_cast<std::size_t>(std::ranges::count_if(stops, &Stop::is_collective));
}

TEST(Schedule, SpreadsCheckpointsEvenlyUpToTheLastBlock) {
    EXPECT_EQ(checkpoint_schedule(10, 4, 4),
              (std::vector<Stop>{{3, true}, {5, true}, {8, true}, {10, true}}));
}

TEST(Schedule, IndependentCheckpointsMakeUpForASmallMinimum) {
    EXPECT_EQ(checkpoint_schedule(8, 2, 4),
              (std::vector<Stop>{{2, false}, {4, true}, {6, false}, {8, true}}));
    EXPECT_EQ(collective(checkpoint_schedule(100, 0, 20)), 0);
    EXPECT_TRUE(checkpoint_schedule(0, 0, 20).empty());
}

TEST(Schedule, AllRanksGetEquallyManyCollectiveStopsWhateverTheirCounts) {
    for (std::size_t trial = 0; trial < 3000; ++trial) {
        const std::size_t minimum = trial % 70;
        const std::size_t wanted = 1 + trial % 23;
        const std::size_t own = minimum + trial * trial % 1009;
        const auto stops = checkpoint_schedule(own, minimum, wanted);
        ASSERT_EQ(collective(stops), std::min(wanted, minimum));
        ASSERT_EQ(stops.size(), std::min(wanted, own));
        ASSERT_EQ(stops.empty() ? 0 : stops.back().after_blocks, own);
        for (std::size_t i = 1; i < stops.size(); ++i) {
            ASSERT_LT(stops[i - 1].after_blocks, stops[i].after_blocks);
        }
    }
}

TEST(SaveTimers, PausesInOneStepLeadToFewSavesAndTheFirstOnesWithinTwoSeconds) {
    SaveTimer::Time now{};
    SaveTimer timer({}, now);
    EXPECT_EQ(timer.due(), SaveTimer::Time::max());
    std::size_t saves = 0;
    for (int put = 0; put < 100; ++put, now += 3s) {
        timer.note_unsaved(now, true);
        EXPECT_TRUE(saves > 7 || timer.due() < now + 1500ms);
        if (timer.due() < now + 3s) {
            timer.note_save(timer.due());
            ++saves;
        }
    }
    EXPECT_LT(saves, 12);
    timer.note_new_step();
    timer.note_unsaved(now, true);
    EXPECT_LT(timer.due(), now + 100ms);
}

TEST(SaveTimers, NothingWaitsLongerThanTheLongestIntervalUnlessSavingIsOff) {
    for (const SyncMode mode : {SyncMode::min_blocks, SyncMode::off}) {
        const SaveTimer::Time start{};
        SaveTimer timer({.mode = mode, .min_interval = 1000, .max_interval = 60}, start);
        for (SaveTimer::Time now = start; now < start + 25s; now += 1ms) {
            timer.note_unsaved(now, true);
            timer.request(now);
        }
        EXPECT_EQ(timer.due(), mode == SyncMode::off ? SaveTimer::Time::max() : start + 30s);
    }
}

TEST(Routing, LongRunsAndWholeTilesAreReadAlone) {
    const Layout square = layout_of({12288, 12288}, Type::complex64, {{512, 512}});
    const Box tile{{0, 0}, {512, 512}};
    EXPECT_TRUE(is_read_alone(square, tile, {tile}));
    EXPECT_TRUE(is_read_alone(square, tile, {{{0, 0}, {96, 512}}}));
    EXPECT_FALSE(is_read_alone(square, tile, {{{0, 0}, {96, 96}}}));
    EXPECT_FALSE(is_read_alone(square, tile, strided_region({{0, 0}, {512, 256}}, {1, 2})));
}

TEST(Routing, CompressedChunkIsOneTile) {
    const Layout layout =
        layout_of({4096, 4096}, Type::float64, {.chunks = {1024, 1024}, .compressed = true});
    EXPECT_EQ(layout.tiling.box(1), (Box{{0, 1024}, {1024, 1024}}));
}

TEST(Routing, DomainsFollowTheStripeSize) {
    const Layout plain = layout_of({4096, 1024}, Type::float32, {.stripe_bytes = mebibyte});
    EXPECT_EQ(plain.tiling.box(1), (Box{{256, 0}, {256, 1024}}));
    EXPECT_EQ(plain.domain_of(3), 3);
    // Four tiles of 4 MiB to a stripe, and eight chunks of 128 KiB.
    const Layout wide = layout_of({1 << 20, 1024}, Type::float32, {.stripe_bytes = 16 * mebibyte});
    const Layout chunked =
        layout_of({1024, 1024}, Type::float64, {.chunks = {128, 128}, .stripe_bytes = mebibyte});
    for (std::size_t tile = 0; tile < 64; ++tile) {
        EXPECT_EQ(wide.domain_of(tile), tile / 4);
        EXPECT_EQ(chunked.domain_of(tile), tile / 8);
    }
}

TEST(Routing, SmallVariablesThatFollowOneAnotherShareATurn) {
    std::vector<Layout> layouts;
    for (const std::size_t kibibytes : {4U, 4U, 900U, 200U, 4096U, 4U, 4U}) {
        layouts.push_back(writing_layout_of({0, kibibytes, 256}, Type::float32, {.has_steps = true}, 2));
    }
    join_small_variables(layouts);
    std::vector<std::size_t> turns(layouts.size());
    std::ranges::transform(layouts, turns.begin(), [](const Layout& layout) { return layout.turn.value(); });
    EXPECT_EQ(turns, (std::vector<std::size_t>{0, 0, 0, 1, 2, 3, 3}));
}

TEST(Routing, AggregatorsShareTilesEvenlyAtAHundredThousandRanks) {
    const Aggregators aggregators({100'000, 200}, 1000);
    std::map<int, int> tiles;
    for (std::size_t tile = 0; tile < 83'000; ++tile) {
        ++tiles[aggregators.rank_of((3 + tile) % aggregators.count())];
    }
    EXPECT_EQ(tiles.size(), 1000);
    for (const auto& [rank, owned] : tiles) {
        EXPECT_EQ(rank % 100, 0);
        EXPECT_EQ(owned, 83);
    }
}

TEST(Routing, NeighbouringDomainsGoToDifferentNodes) {
    const auto owners = [](const Nodes& nodes, std::optional<std::size_t> wanted) {
        std::vector<int> ranks;
        for (std::size_t domain = 0; domain < 6; ++domain) {
            ranks.push_back(Aggregators(nodes, wanted).rank_of(domain % Aggregators(nodes, wanted).count()));
        }
        return ranks;
    };
    EXPECT_EQ(owners({6, 2}, {}), (std::vector{0, 2, 4, 1, 3, 5}));
    EXPECT_EQ(owners({8, 2}, 2), (std::vector{0, 4, 0, 4, 0, 4}));
    EXPECT_EQ(owners({3, 3}, 50), (std::vector{0, 1, 2, 0, 1, 2}));
    // A last node that is not full, and ranks that are dealt to the nodes in turn.
    EXPECT_EQ(owners({7, 3}, {}), (std::vector{0, 3, 6, 1, 4, 2}));
    EXPECT_EQ(owners({7, 0}, 3), (std::vector{0, 1, 2, 0, 1, 2}));
    // Nodes of 4, 1 and 2 ranks, the last two dealt in turn.
    EXPECT_EQ(owners({7, 0, {0, 0, 0, 0, 4, 5, 4}}, 4), (std::vector{0, 4, 5, 1, 0, 4}));
}

TEST(Routing, RoundsAreBoundedAndCutATileOnlyIfItIsTooLargeAlone) {
    std::vector<Slice> parcels;
    for (const std::uint64_t tile : {0U, 0U, 1U, 1U, 2U, 3U, 3U, 3U, 3U, 4U}) {
        parcels.push_back({{tile, 0, 10, 0, 0}});
    }
    EXPECT_EQ(round_ends(parcels, {.bytes = 30}), (std::vector<std::size_t>{2, 5, 8, 10}));
    EXPECT_EQ(round_ends(parcels, {.fragments = 4}), (std::vector<std::size_t>{4, 5, 9, 10}));
}

}  // namespace
}  // namespace slabio::test
