// Puts from device memory: a stand-in's, or with TEST_GPU=cuda a real GPU's.
#include "mpi/scan_fixture.hpp"

namespace slabio::test {
namespace {

class Devices : public ScanTest {
protected:
    void SetUp() override {
        if (const std::string absence = gpu.absence(); !absence.empty()) {
            GTEST_SKIP() << "no GPU: " << absence;
        }
    }

    template <class T>
    View<T> uploaded(const Variable<T>& variable, const Box& box, std::size_t salt = 0) {
        return on_device(gpu.upload(values_of<T>(variable.shape, box, salt)), box.cells());
    }

    Gpu gpu;
};
INSTANTIATE_TEST_SUITE_P(Formats, Devices, all_formats(), format_name);

TEST_P(Devices, EveryViewGetsItsStatisticsAndChecksumOnEveryRoute) {
    compare_small_matrices(&gpu);
}

TEST_P(Devices, SoDoBlocksOfSeveralPieces) {
    compare_large_blocks(&gpu);
}

TEST_P(Devices, GpuOnlyScansDeviceMemoryAloneAndSaysWhatThatLeavesOut) {
    const Shape shape{2 * ranks(), 50};
    const auto device = define<float>("device", shape);
    const auto host = define<float>("host", shape);
    const auto mixed = define<float>("mixed", shape);
    const Box first{{2 * rank(), 0}, {1, 50}};
    const Box second{{2 * rank() + 1, 0}, {1, 50}};
    const std::vector<float> on_host = values_of<float>(shape, second);
    Writer writer = open({.stats = {.level = StatsLevel::gpu_only, .actual_range = true}});
    Batch batch;
    for (const Box& box : {first, second}) {
        writer.put(device, box, uploaded(device, box));
        put(writer, host, box);
    }
    batch.add(mixed, first, uploaded(mixed, first));
    batch.add(mixed, second, on_host);
    writer.put_all(batch);
    writer.close();

    const Reader reader = read();
    EXPECT_EQ(reader.stats(device).quality, StatsQuality::exact);
    EXPECT_EQ(stock_attribute(path, "device", "actual_range"),
              (std::vector<double>{1, 100.0 * static_cast<double>(ranks())}));
    EXPECT_EQ(reader.stats(host).quality, StatsQuality::absent);
    EXPECT_EQ(reader.stats(host).reason, "written from host memory with stats.level = \"gpu_only\"");
    EXPECT_EQ(reader.stats(mixed).quality, StatsQuality::partial);
    EXPECT_EQ(reader.stats(mixed).reason, "some blocks were " + reader.stats(host).reason);
    EXPECT_EQ(reader.stats(mixed).real.count, 50 * ranks());
    EXPECT_TRUE(stock_attribute(path, "mixed", "actual_range").empty());
    EXPECT_TRUE(stock_attribute(path, "host", "actual_range").empty());

    // The greatest value is in a block from the host.
    const FindResult found = reader.find(mixed, {.above = 100 * ranks() - 1});
    ASSERT_EQ(found.matches.size(), 1);
    EXPECT_EQ(found.matches[0].cell, Shape(2 * ranks() - 1, 49));
    EXPECT_EQ(found.blocks_read, ranks());
    EXPECT_TRUE(is_stored(mixed));
}

TEST_P(Devices, ValuesComeDownOnceAndAreScannedOnTheCallersStream) {
    if (gpu.is_real()) {
        GTEST_SKIP() << "only the stand-in keeps a log";
    }
    const auto values = define<double>("values", {ranks(), 300'000});
    const Box own{{rank(), 0}, {1, 300'000}};
    int stream = 0;
    for (const StatsLevel level : {StatsLevel::on, StatsLevel::off}) {
        gpu.log = {};
        Writer writer = open(profiled({.stats = {.level = level}}));
        writer.put(values, own, on_device(uploaded(values, own), &stream));
        writer.close();
        EXPECT_EQ(gpu.log.downloaded_bytes, 2'400'000);
        EXPECT_EQ(gpu.log.scanned_bytes, level == StatsLevel::on ? 2'400'000 : 0);
        EXPECT_EQ(gpu.log.streams, std::vector<void*>(gpu.log.streams.size(), &stream));
        EXPECT_EQ(profile()["bytes"]["from_device"], 2'400'000);
    }
}

TEST_P(Devices, AResumeTakesOnlyTheMissingCellsOfABox) {
    const auto matrix = define<int>("matrix", {20, 20});
    crash_after([&](Writer& writer) {
        put(writer, matrix, {{5, 5}, {7, 9}});
        writer.checkpoint();
    });
    std::vector<int> values = values_of<int>(matrix.shape, whole(matrix.shape));
    values[6 * 20 + 6] = -1;
    Writer writer = resume();
    for (const Box& box : writer.plan(matrix, own_share({whole(matrix.shape)}))) {
        writer.put(matrix, box, on_device(std::span(gpu.upload(values), values.size())));
    }
    writer.close();
    EXPECT_EQ(read().stats(matrix).real, (Range{1, 400, 400, 0}));
    EXPECT_TRUE(is_stored(matrix));
}

TEST_P(Devices, BadViewsAreRefusedAndLeaveTheWriterUsable) {
    const auto values = define<int>("values", {8});
    const Box all = whole({8});
    const std::vector<int> host(4);
    int* device = gpu.upload(values_of<int>({8}, all));
    const std::span<const int> half(device, 4);
    int stream = 0;
    Writer writer = open();
    const auto refuses = [&](std::string_view why, const View<int>& view) {
        return throws(ErrorCode::invalid_argument, {"\"values\"", why},
                      [&] { writer.put(values, all, view); });
    };
    EXPECT_TRUE(refuses("mixes memories", segments<int>({host, half})));
    EXPECT_TRUE(refuses("mixes memories", segments<int>({half.first(2), host, half.first(2)})));
    EXPECT_TRUE(refuses("too long", strided(device, 8, 1L << 36U)));
    EXPECT_TRUE(refuses("another stream", segments<int>({on_device(half), on_device(half, &stream)})));
    writer.put(values, {{0}, {0}}, on_device(static_cast<int*>(nullptr), 0));
    writer.put(values, all, std::span(device, 8));
    EXPECT_TRUE(throws(ErrorCode::unsupported, {"device memory"},
                       [&] { writer.get(values, all, std::span(device, 8)); }));
    writer.close();
    EXPECT_TRUE(throws(ErrorCode::unsupported, {"device memory"},
                       [&] { read().get(values, all, on_device(device, 8)); }));
    EXPECT_TRUE(is_stored(values));
}

TEST_P(Devices, AFailingGpuStopsAllRanksAndLosesNoCheckpoint) {
    if (gpu.is_real()) {
        GTEST_SKIP() << "only the stand-in can be made to fail";
    }
    const auto columns = define<int>("columns", {30, 2 * ranks()});
    const Box saved{{0, rank()}, {30, 1}};
    const Box lost{{0, ranks() + rank()}, {30, 1}};
    for (const Route route : {Route::automatic, Route::exchange, Route::collective}) {
        Writer writer = open({.write = {.route = route}});
        writer.put(columns, saved, uploaded(columns, saved));
        writer.checkpoint();
        gpu.log.fails = is_last_rank();
        Batch batch;
        batch.add(columns, lost, uploaded(columns, lost));
        EXPECT_TRUE(
            throws(ErrorCode::device, {"\"columns\"", "GPU 3", "illegal"}, [&] { writer.put_all(batch); }));
        gpu.log.fails = false;
        const Reader reader = read();
        EXPECT_EQ(reader.read(columns, saved), values_of<int>(columns.shape, saved));
        EXPECT_FALSE(reader.is_written(columns, lost));
        barrier();
    }
}

}  // namespace
}  // namespace slabio::test
