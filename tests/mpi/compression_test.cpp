#include <thread>

#include <filesystem>

#include "mpi/fixture.hpp"
#include "mpi/syncs.hpp"

namespace slabio::test {
namespace {

class Compression : public FileTest {
protected:
    Settings deflate{.compression = {.codec = Codec::deflate}};
    Variable<int> field = define<int>("field", {200, 300}, {.chunks = {64, 128}});
};

INSTANTIATE_TEST_SUITE_P(Formats, Compression, testing::ValuesIn(in_turn({"nc", "h5"})), format_name);

// Trap: it hangs unless every rank calls, and needs collective access set again after reopening.
TEST_P(Compression, EmptyAndUnevenRanksGiveExactDataAlsoAfterReopening) {
    const auto wave = define<std::complex<double>>("wave", {40});
    const auto scalar = define<int>("scalar", {});
    for (const SyncMode mode : {SyncMode::min_blocks, SyncMode::independent, SyncMode::off}) {
        deflate.sync.mode = mode;
        deflate.write.buffer = mode == SyncMode::min_blocks ? 1U << 26U : 20'000;
        const std::vector<Box> boxes = Dice(1).partition(field.shape, 40);
        Writer writer = open(deflate);
        plan_and_put(writer, field,
                     is_last_rank() ? std::vector(boxes.begin(), boxes.begin() + 25) : std::vector<Box>());
        writer.close();

        writer = resume({.sync = {.mode = mode, .checkpoints = 3}});  // The file's compression wins.
        EXPECT_EQ(sum_over_ranks(plan_and_put(writer, field, own_share(boxes))), boxes.size() - 25);
        const auto values = values_of<std::complex<double>>(wave.shape, whole(wave.shape));
        const int one = 1;
        Batch batch;
        if (rank() == 0) {
            batch.add(wave, whole(wave.shape), values);
            batch.add(scalar, one);
        }
        writer.put_all(batch);
        EXPECT_TRUE(writer.close().complete);
        EXPECT_TRUE(is_stored(field) && is_stored(wave) && is_stored(scalar));
        const Reader reader = read();
        EXPECT_EQ(reader.compression(field), "shuffle, deflate");
        EXPECT_EQ(reader.compression(scalar), "");
        EXPECT_EQ(reader.read(field), values_of<int>(field.shape, whole(field.shape)));
        EXPECT_EQ(files_in_folder(), std::vector{path});
    }
}

TEST_P(Compression, ShrinksTheFileAndUnwrittenCellsReadAsTheFillValue) {
    const Box some{{0, 0}, {150, 300}};
    deflate.compression = {Codec::deflate, 9, false};
    Writer writer = open(deflate);
    on_root([&] { writer.put(field, some, std::vector<int>(some.cells(), 5)); });
    writer.close();
    EXPECT_LT(std::filesystem::file_size(path), some.cells() * sizeof(int) / 4);
    std::vector<int> expected(some.cells(), 5);
    expected.resize(field.shape.cells(), -2147483647);
    EXPECT_EQ(stock(field), expected);
    EXPECT_EQ(read().compression(field), "deflate");
}

TEST_P(Compression, ARanksOwnCheckpointSavesItsCellsToo) {
    const auto plain = define<int>("plain", {4, 3});
    const Settings settings{.sync = {.mode = SyncMode::independent},
                            .variables = {{"field", {{"compression.codec", "deflate"}}}}};
    crash_after(
        [&](Writer& writer) {
            put(writer, field, {{0, 0}, {100, 300}});
            writer.checkpoint();
            const std::vector<Box> rows = writer.plan(plain, rows_of(plain.shape));
            put(writer, field, {{100, 0}, {100, 300}});
            put(writer, plain, rows[0]);
        },
        Mode::create, settings);
    EXPECT_EQ(std::pair(read().written_fraction(field), read().written_fraction(plain)),
              std::pair(1.0, 0.25));
    Writer writer = resume({.sync = {.checkpoints = 2}});
    plan_and_put(writer, field, own_share(rows_of(field.shape)));
    writer.close();
    EXPECT_TRUE(is_stored(field));
}

TEST_P(Compression, ChunkThatWasBeingReplacedKeepsItsCheckpointedCells) {
    const auto large = define<int>("large", {1000, 1000}, {.chunks = 500});
    Writer writer = open(deflate);
    on_root([&] { put(writer, large, {{0, 0}, {600, 1000}}); });
    writer.checkpoint();
    on_root([&] { put(writer, large, {{600, 0}, {1, 1}}); });
    syncs().fail_data = true;
    EXPECT_TRUE(throws(ErrorCode::io, {"No space left"}, [&] { writer.checkpoint(); }));
    syncs() = {};
    barrier();
    EXPECT_EQ(read().written(large, whole(large.shape)), (std::vector<Box>{{{0, 0}, {600, 1000}}}));
    EXPECT_EQ(read().read(large, {{0, 0}, {600, 1000}}), values_of<int>(large.shape, {{0, 0}, {600, 1000}}));
    barrier();
    writer = resume();
    plan_and_put(writer, large, own_share(Dice(2).partition(large.shape, 5)));
    writer.close();
    EXPECT_TRUE(is_stored(large));
}

// These tests have no plugins.
TEST_P(Compression, ZstdNeedsNoPluginAlsoWhereChunksAreAbsent) {
    const Box some{{0, 0}, {60, 300}};
    Writer writer = open({.compression = {.codec = Codec::zstd}});
    on_root([&] { put(writer, field, some); });
    writer.close();
    EXPECT_EQ(read().compression(field), "shuffle, zstd");
    EXPECT_EQ(read().read(field, some), values_of<int>(field.shape, some));
    EXPECT_EQ(stock(field)[some.cells() - 1], value_at<int>(some.cells() - 1));
    barrier();
    writer = resume();
    plan_and_put(writer, field, own_share(rows_of(field.shape)));
    writer.close();
    EXPECT_TRUE(is_stored(field));
}

// The second put of a chunk comes in a later round, while the first is still being compressed.
TEST_P(Compression, AChunkThatIsPutTwiceInAnExchangeKeepsBothParts) {
    const auto large = define<int>("large", {1000, 1000}, {.chunks = 1000});
    Writer writer = open(deflate);
    on_root([&] {
        put(writer, large, whole(large.shape), 1);
        put(writer, large, {{0, 0}, {700, 1000}});
        put(writer, large, {{700, 0}, {300, 1000}}, 2);
        put(writer, large, {{600, 0}, {400, 1000}});
    });
    writer.close();
    EXPECT_TRUE(is_stored(large));
}

TEST_P(Compression, WhatCannotBeDoneIsRefusedBeforeTheFileIsTouched) {
    EXPECT_TRUE(throws(ErrorCode::settings, {"levels 1 to 9"}, [&] {
        return open({.compression = {Codec::deflate, 12}});
    }));
    EXPECT_TRUE(throws(ErrorCode::unsupported, {"CDF-5 cannot compress \"field\""}, [&] {
        return open({.file = {.format = Format::cdf5}, .compression = {.codec = Codec::deflate}});
    }));
    const auto large = define<double>("large", {1500, 1500}, {.chunks = 1500});
    EXPECT_TRUE(throws(ErrorCode::unsupported, {"\"large\"", "write.buffer"}, [&] { return open(deflate); }));
    EXPECT_TRUE(files_in_folder().empty());

    deflate.write.buffer *= 2;
    Writer writer = open(deflate);
    for (const Box& box : own_share(Dice(3).partition(large.shape, 5))) {
        put(writer, large, box);
    }
    writer.close();
    EXPECT_TRUE(is_stored(large));
}

// Trap: the journal names a chunk's old place, which another chunk has taken since.
TEST_P(Compression, AChunkThatAResumeHasFilledIsFoundAfterAnotherKill) {
    const auto lines =
        define<int>("lines", {8, 64}, {.chunks = {1, 64}, .compression = {.codec = Codec::deflate}});
    const auto put_half = [&](Writer& writer, std::size_t row) {
        if (rank() == 0) {
            writer.put(lines, {{row, 0}, {1, 32}}, std::vector(32, static_cast<int>(10 + row)));
        }
        writer.put_all({});
    };
    crash_after([&](Writer& writer) {
        put_half(writer, 1);
        writer.save();
    });
    crash_after(
        [&](Writer& writer) {
            for (std::size_t row = 2; row < 8; ++row) {
                put_half(writer, row);
                writer.checkpoint();
                std::this_thread::sleep_for(std::chrono::milliseconds(30));  // until the old place is free
            }
        },
        Mode::resume);
    EXPECT_EQ(read().read(lines, {{1, 0}, {1, 32}}), std::vector(32, 11));
}

}  // namespace
}  // namespace slabio::test
