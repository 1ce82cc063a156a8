// Statistics and checksums of every kind of view, and what the profile says.
#include <filesystem>

#include "mpi/scan_fixture.hpp"
#include "pieces/device_memory.hpp"

namespace slabio::test {
namespace {

class Scans : public ScanTest {};
INSTANTIATE_TEST_SUITE_P(Formats, Scans, all_formats(), format_name);

TEST_P(Scans, EveryViewGetsItsStatisticsAndChecksumOnEveryRoute) {
    compare_small_matrices(nullptr);
}

TEST_P(Scans, SoDoLargeBlocksInThreads) {
    compare_large_blocks(nullptr);
}

TEST_P(Scans, OnlyLargeBlocksStartThreads) {
    const auto threads = [] {
        return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
    };
    const auto values = define<double>("values", {ranks(), 2'200'000});
    Writer writer = open({.stats = {.threads = 8}});
    put(writer, values, {{rank(), 0}, {1, 10}});
    writer.checkpoint();  // The I/O threads are there now.
    const auto before = threads();
    put(writer, values, {{rank(), 0}, {1, 500'000}});
    EXPECT_EQ(threads(), before);
    writer.put(values, {{rank(), 0}, {1, 2'200'000}}, std::vector<double>(2'200'000));
    EXPECT_GE(threads(), 8);  // OpenMP keeps them.
}

TEST_P(Scans, AStridedBlockIsCopiedOnceForItsStatisticsItsChecksumAndTheFile) {
    const auto rows = define<float>("rows", {ranks(), 100'000});
    const std::vector<float> memory(200'000, 1);
    Writer writer = open(profiled({}));
    writer.put(rows, {{rank(), 0}, {1, 100'000}}, strided(memory.data(), 100'000, 2));
    writer.close();
    const nlohmann::json own = profile();
    EXPECT_EQ(own["copies"], 1);
    EXPECT_EQ(own["bytes"]["copied"], 400'000);
    EXPECT_EQ(own["bytes"]["scanned"], 400'000);
}

TEST_P(Scans, TheProfileTellsEachRanksBytesRoutesAndTimes) {
    if (ranks() == 1 || is_cdf5()) {
        GTEST_SKIP() << "needs chunks, and two ranks";
    }
    const auto wide = define<double>("wide", {ranks(), 40'000}, {.chunks = Shape{1, 40'000}});
    const auto narrow = define<double>("narrow", {100, ranks()});
    Writer writer = open(profiled());
    put(writer, wide, {{rank(), 0}, {1, 40'000}});
    put(writer, narrow, {{0, rank()}, {100, 1}});
    writer.close();

    const nlohmann::json own = profile();
    EXPECT_EQ(own["rank"], rank());
    EXPECT_EQ(own["blocks"], 2);
    EXPECT_EQ(own["bytes"]["put"], 320'800);
    EXPECT_EQ(sum_over_ranks(own["routes"]["own"]["bytes"]), 320'000 * ranks() + 800);
    EXPECT_EQ(sum_over_ranks(own["routes"]["exchange"]["fragments"]), ranks() - 1);
    EXPECT_EQ(sum_over_ranks(own["bytes"]["written"]), 320'800 * ranks());
    EXPECT_LE(sum_over_ranks(own["write_calls"]), ranks() + 1);
    EXPECT_EQ(sum_over_ranks(own["bytes"]["sent"]), 800 * (ranks() - 1));
    EXPECT_EQ(sum_over_ranks(own["bytes"]["received"]), 800 * (ranks() - 1));
    for (const char* activity :
         {"statistics", "checksums", "packing", "exchange", "writing", "sync", "metadata"}) {
        EXPECT_GT(own["seconds"][activity], 0) << activity;
        EXPECT_LT(own["seconds"][activity], own["seconds"]["total"]) << activity;
    }
    EXPECT_EQ(own["seconds"]["download"], 0);
}

TEST_P(Scans, WithoutStatisticsNoTimeGoesToThem) {
    const auto values = define<double>("values", {ranks()});
    Writer writer = open(profiled({.stats = {.level = StatsLevel::gpu_only}}));
    put(writer, values, {{rank()}, {1}});
    writer.close();
    const nlohmann::json own = profile();
    EXPECT_EQ(own["seconds"]["statistics"], 0);
    EXPECT_EQ(own["bytes"]["scanned"], 0);
    EXPECT_EQ(own["bytes"]["put"], 8);
}

TEST_P(Scans, AProfileIsNamedAfterItsFileAndNeverHarmsIt) {
    const auto values = define<int>("values", {4});
    {
        Writer writer = open({.profile = {folder + "/{file}.json"}});
        put(writer, values, whole({4}));
    }
    EXPECT_EQ(own_profile(path + ".json")["bytes"]["put"], 16);
    for (const std::string& bad :
         {path, journal(), folder, folder + "/absent/profile.json", path + "/profile.json"}) {
        EXPECT_TRUE(throws(ErrorCode::settings, {"profile.path", bad},
                           [&] { static_cast<void>(open({.profile = {bad}})); }));
    }
    EXPECT_TRUE(is_stored(values));
}

TEST_P(Scans, HostMemoryThatIsSaidToBeOnADeviceIsRefused) {
    const auto values = define<int>("values", {4});
    const std::vector<int> memory = values_of<int>({4}, whole({4}));
    const bool has_gpu = detail::device_driver().absence().empty();
    Writer writer = open();
    EXPECT_TRUE(throws(has_gpu ? ErrorCode::invalid_argument : ErrorCode::unsupported,
                       {"\"values\"", has_gpu ? "host memory" : "CUDA"},
                       [&] { writer.put(values, whole({4}), on_device(memory.data(), 4)); }));
    writer.put(values, whole({4}), memory);
    writer.close();
    EXPECT_TRUE(is_stored(values));
}

}  // namespace
}  // namespace slabio::test
