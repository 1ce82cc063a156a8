#include "exchange/decisions.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "exchange/spread.hpp"
#include "progress/scheduler.hpp"
#include "storage/staged_box.hpp"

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
    const Layout square = layout_of({12288, 12288}, Type::complex64, {{512, 512}});
    const Box tile{{0, 0}, {512, 512}};
    const Region block{{{0, 0}, {96, 96}}};
    EXPECT_TRUE(goes_direct(Route::automatic, square, tile, {tile}));
    EXPECT_TRUE(goes_direct(Route::automatic, square, tile, {{{0, 0}, {96, 512}}}));
    EXPECT_FALSE(goes_direct(Route::automatic, square, tile, block));
    EXPECT_FALSE(goes_direct(Route::automatic, square, tile, strided_region({{0, 0}, {512, 256}}, {1, 2})));
    EXPECT_TRUE(goes_direct(Route::direct, square, tile, block));
    EXPECT_FALSE(goes_direct(Route::exchange, square, tile, {tile}));
    EXPECT_FALSE(goes_direct(Route::collective, square, tile, {tile}));
}

TEST(Routing, ShorterRunsGoDirectToAFileInMemory) {
    const Box tile{{0, 0}, {2688, 96}};
    for (const bool is_in_memory : {false, true}) {
        const Layout layout =
            layout_of({12288, 12288}, Type::complex64, {.chunks = tile.count, .is_in_memory = is_in_memory});
        EXPECT_EQ(goes_direct(Route::automatic, layout, tile, {{{0, 0}, {96, 96}}}), is_in_memory);
        EXPECT_FALSE(goes_direct(Route::automatic, layout, tile, {{{0, 0}, {96, 48}}}));
    }
}

TEST(Routing, RoundHoldsTheLargestTileAndIsLongerWhereItEndsInACollectiveWrite) {
    const auto bytes_for = [](const Storage& storage) {
        return round_limit_for(std::array{layout_of({64}, Type::int8, {}),
                                          layout_of({8192, 8192}, Type::float64, storage)})
            .bytes;
    };
    EXPECT_EQ(bytes_for({.chunks = {64, 64}}), mebibyte);
    EXPECT_EQ(bytes_for({.chunks = {512, 512}}), 2 * mebibyte);
    EXPECT_EQ(bytes_for({.chunks = {64, 64}, .route = Route::collective}), 4 * mebibyte);
    EXPECT_EQ(bytes_for({.chunks = {1024, 1024}, .compressed = true}), 8 * mebibyte);
}

TEST(Routing, RememberedSpreadIsNotTakenForAnother) {
    Spreads spreads;
    const auto spread_of = [&](const Box& tile, const std::vector<Region>& regions) {
        const auto [cells, runs] = spreads.of(tile, regions);
        return std::array{cells, runs};
    };
    using Expected = std::array<std::size_t, 2>;
    const Box tile{{0, 0}, {12, 10}};
    const Box row{{1, 0}, {1, 10}};
    SharedPattern pattern = pattern_of(std::vector<slabio::Run>{{1, 2}, {8, 2}});
    for (int again = 0; again < 2; ++again) {
        EXPECT_EQ(spread_of(tile, {{row, pattern}}), (Expected{4, 2}));
        EXPECT_EQ(spread_of({{12, 0}, {12, 10}}, {{{{13, 0}, {1, 10}}, pattern}}), (Expected{4, 2}));
        EXPECT_EQ(spread_of(tile, {{{{2, 0}, {1, 10}}, pattern}}), (Expected{4, 2}));
        EXPECT_EQ(spread_of(tile, {{{{1, 0}, {10, 1}}, pattern}}), (Expected{4, 4}));
        EXPECT_EQ(spread_of(tile, {{row, pattern}, {{{2, 0}, {1, 10}}}}), (Expected{14, 2}));
    }
    pattern.reset();
    EXPECT_EQ(spread_of(tile, {{row}}), (Expected{10, 1}));
    EXPECT_EQ(spread_of(tile, {{row, pattern_of(std::vector<slabio::Run>{{3, 1}})}}), (Expected{1, 1}));
}

TEST(Routing, OnlyPaddingIsEverWrittenBetweenTheRunsOfABox) {
    const Shape shape{5, 6, 7};
    const StoredForm form{shape, {3, 4, 5}, 4};
    const auto span = [](std::size_t pair, std::size_t length) {  // The pair's number holds both ends.
        return std::minmax({pair / length, pair % length});
    };
    std::size_t padded = 0;
    const Box pairs = whole({25, 36, 49});
    for (std::size_t number = 0; number < pairs.cells(); ++number) {
        Box box = whole(shape);
        for (std::size_t d = 0; d < 3; ++d) {
            const auto [first, last] = span(cell_at(pairs, number)[d], shape[d]);
            box.start[d] = first;
            box.count[d] = last + 1 - first;
        }
        const Box frame = form.chunk_box(box.start);
        if (!contains(frame, box) || with_padding(form, box) == box) {
            continue;
        }
        ++padded;
        const Box written = with_padding(form, box);
        ASSERT_TRUE(contains(frame, written)) << to_string(box);
        ASSERT_EQ(run_length(written.count, frame.count), written.cells()) << to_string(box);
        for (std::size_t at = 0; at < written.cells(); ++at) {
            const Box cell{cell_at(written, at), {1, 1, 1}};
            ASSERT_TRUE(contains(box, cell) || !fits(cell, shape)) << to_string(box);
        }
    }
    EXPECT_GT(padded, 0);
    // Not where the padding would take longer than the calls.
    EXPECT_EQ(with_padding({{1000, 1000}, {512, 512}, 16}, {{0, 512}, {512, 488}}).count, (Shape{512, 512}));
    EXPECT_EQ(with_padding({{1000, 520}, {512, 512}, 16}, {{0, 512}, {512, 8}}).count, (Shape{512, 8}));
}

TEST(Routing, CompressedChunkIsOneTileAndNeverGoesDirect) {
    const Layout layout =
        layout_of({4096, 4096}, Type::float64, {.chunks = {1024, 1024}, .compressed = true});
    const Box chunk{{0, 1024}, {1024, 1024}};
    EXPECT_EQ(layout.tiling.box(1), chunk);
    EXPECT_FALSE(goes_direct(Route::automatic, layout, chunk, {chunk}));
    EXPECT_FALSE(goes_direct(Route::direct, layout, chunk, {chunk}));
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
    std::vector<Parcel> parcels;
    for (const std::uint64_t tile : {0U, 0U, 1U, 1U, 2U, 3U, 3U, 3U, 3U, 4U}) {
        parcels.push_back({{tile, 0, 10, 0, 0}});
    }
    EXPECT_EQ(round_ends(parcels, {.bytes = 30}), (std::vector<std::size_t>{2, 5, 8, 10}));
    EXPECT_EQ(round_ends(parcels, {.fragments = 4}), (std::vector<std::size_t>{4, 5, 9, 10}));
}

}  // namespace
}  // namespace slabio::test
