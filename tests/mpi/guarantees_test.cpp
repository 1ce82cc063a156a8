// What holds for any program with the default settings (docs/architecture.md).
#include <malloc.h>
#include <netcdf.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "mpi/fixture.hpp"
#include "mpi/syncs.hpp"
#include "support/disk.hpp"

namespace {

std::atomic<std::size_t> posted_barriers = 0;

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): they differ between MPIs
int MPI_Ibarrier(MPI_Comm comm, MPI_Request* request) {
    ++posted_barriers;
    return PMPI_Ibarrier(comm, request);
}

namespace slabio::test {
namespace {

class Guarantees : public FileTest {
protected:
    [[nodiscard]] Reader own_look() const { return {MPI_COMM_SELF, path}; }
    [[nodiscard]] std::vector<Codec> codecs() const {
        return is_cdf5() ? std::vector{Codec::none} : std::vector{Codec::none, Codec::deflate};
    }
    /// Narrow ones, so that each tile has some of every rank.
    [[nodiscard]] static std::vector<Box> own_columns(const Shape& matrix, std::size_t width) {
        std::vector<Box> columns;
        for (std::size_t first = 0; first < matrix[1]; first += width) {
            columns.push_back({{0, first}, {matrix[0], width}});
        }
        return own_share(columns);
    }
    Variable<float> series_of(const std::string& name, std::size_t width) {
        return schema.variable<float>(
            name, {schema.unlimited_dimension("time"), schema.dimension(name + "_x", width)});
    }
};

INSTANTIATE_TEST_SUITE_P(Formats, Guarantees, all_formats(), format_name);

TEST_P(Guarantees, EachRankPutsMoreThanItsBufferWhileTheOthersAreInABarrier) {
    const auto matrix = define<float>("matrix", {600, 384 * ranks()});
    for (const Codec codec : codecs()) {
        Writer writer = open({.write = {.buffer = 200'000}, .compression = {.codec = codec}});
        const std::vector<Box> mine = writer.plan(matrix, own_columns(matrix.shape, 16));
        for (std::size_t turn = 0; turn < ranks(); ++turn) {
            for (const Box& box : turn == rank() ? mine : std::vector<Box>()) {
                put(writer, matrix, box);
            }
            barrier();
        }
        EXPECT_TRUE(writer.close().complete);
        EXPECT_TRUE(is_stored(matrix));
    }
}

TEST_P(Guarantees, ALoneRanksPutIsSavedWithNoFurtherCallOnAnyRank) {
    const auto matrix = define<float>("matrix", {600, 2400});
    const Box part{{5, 100}, {20, 2000}};
    for (const Codec codec : codecs()) {
        Writer writer = open({.sync = {.max_interval = 0.1}, .compression = {.codec = codec}});
        if (is_last_rank()) {
            put(writer, matrix, part);
            EXPECT_TRUE(eventually([&] { return own_look().is_written(matrix, part); }));
            EXPECT_EQ(own_look().read(matrix, part), values_of<float>(matrix.shape, part));
        }
        barrier();
    }
}

TEST_P(Guarantees, AStepsValuesAreSavedOnceItsPutsPauseAndSuchSavesBackOff) {
    constexpr std::size_t puts = 20;
    Variable<float> field = series_of("field", puts * ranks());
    Writer writer = open();
    writer.next_step();
    field.shape[0] = 1;
    const auto cell = [](std::size_t number) { return Box{{0, number * ranks() + rank()}, {1, 1}}; };
    put(writer, field, cell(0));
    EXPECT_TRUE(eventually([&] {
        return own_look().variable<float>("field").shape[0] == 1 && own_look().is_written(field, cell(0));
    }));
    syncs() = {};
    for (std::size_t number = 1; number < puts; ++number) {
        put(writer, field, cell(number));
        std::this_thread::sleep_for(std::chrono::milliseconds(30));
    }
    EXPECT_LE(syncs().of_journal, 4);
    EXPECT_TRUE(eventually([&] { return own_look().is_written(field, cell(puts - 1)); }));
    barrier();
}

TEST_P(Guarantees, OtherProgramsSeeTheFillValueAroundWhatAKilledRunHasSaved) {
    if (is_cdf5()) {
        GTEST_SKIP() << "a classic file is filled at close";
    }
    const auto declared = define<int>("declared", {1200, 1200}, {.fill_value = -7});
    const auto plain = define<int>("plain", {30, 30});
    const Box saved{{3, 4}, {5, 6}};
    for (const Codec codec : codecs()) {
        crash_after(
            [&](Writer& writer) {
                put(writer, declared, saved);
                put(writer, plain, saved);
                writer.checkpoint();
            },
            Mode::create, {.compression = {.codec = codec}});
        for (const auto& [variable, fill] : {std::pair(declared, -7), std::pair(plain, NC_FILL_INT)}) {
            std::vector<int> expected(variable.shape.cells(), fill);
            for (const std::size_t flat : flat_cells(variable.shape, saved)) {
                expected[flat] = value_at<int>(flat);
            }
            EXPECT_TRUE(stock(variable) == expected) << variable.name;
        }
        barrier();
    }
}

TEST_P(Guarantees, MemoryDoesNotGrowWithTheSteps) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "needs the C library's allocator";
#endif
    const Variable<float> field = series_of("field", 512 * ranks());
    const auto heap_bytes = [] {
        const auto heap = mallinfo2();
        return heap.uordblks + heap.hblkhd;
    };
    std::vector<std::size_t> cells;
    for (std::size_t cell = rank(); cell < field.shape[1]; cell += ranks()) {
        cells.push_back(cell);
    }
    const std::vector<float> values(cells.size(), 1);
    const HookedDisk quick([](const DiskCall& call, const MakeCall& make) {
        return call.kind == DiskCall::Kind::sync ? 0 : make();
    });
    const auto expect_growth_below = [&](std::size_t bytes, Writer writer) {
        // The heap rises and falls with each batch of messages, which holds a hundred steps or so.
        const auto least_heap_in = [&](std::size_t steps) {
            std::size_t least = SIZE_MAX;
            for (std::size_t step = 0; step < steps; ++step) {
                writer.next_step();
                writer.put(field, IndexMap(cells), values);
                least = std::min(least, heap_bytes());
            }
            return least;
        };
        least_heap_in(1500);
        const std::size_t early = least_heap_in(500);
        least_heap_in(3500);
        EXPECT_LT(least_heap_in(500), early + bytes);
    };
    // Rank 0 has HDF5's cache, which is bounded but not full yet.
    expect_growth_below(rank() == 0 && !is_cdf5() ? 2'000'000 : 60'000, open());
    if (is_cdf5()) {  // A lone rank takes other paths, since it never waits for a message.
        on_root([&] { expect_growth_below(60'000, Writer(MPI_COMM_SELF, path, schema)); });
    }
}

TEST_P(Guarantees, CollectiveSyncsAreAsManyAsTheRankWithTheFewestBlocksCanJoin) {
    if (ranks() == 1) {
        GTEST_SKIP() << "needs two ranks";
    }
    const auto matrix = define<int>("matrix", {50 * ranks(), 4});
    for (const std::size_t fewest : {0U, 3U, 33U}) {
        std::vector<Box> mine = own_share(rows_of(matrix.shape));
        mine.resize(is_last_rank() ? fewest : mine.size());
        Writer writer = open();
        const std::vector<Box> lacking = writer.plan(matrix, mine);
        posted_barriers = 0;
        for (const Box& box : lacking) {
            put(writer, matrix, box);
        }
        writer.checkpoint();
        EXPECT_EQ(posted_barriers, std::min<std::size_t>(fewest, 20));
    }
}

TEST_P(Guarantees, TinyPutsThatAreDealtInTurnMakeASmallFile) {
    const auto line = define<double>("line", {200'000});
    Writer writer = open();
    for (std::size_t cell = rank(); cell < line.shape[0]; cell += ranks()) {
        const auto value = value_at<double>(cell);
        writer.put(line, {{cell}, {1}}, std::span(&value, 1));
    }
    writer.close();
    EXPECT_LT(std::filesystem::file_size(path), 8 * line.shape[0] * 11 / 10);
    EXPECT_TRUE(is_stored(line));
}

TEST_P(Guarantees, GetTellsWhyAnotherRankCouldNotWriteItsValues) {
    if (ranks() == 1) {
        GTEST_SKIP() << "needs two ranks";
    }
    const auto matrix = define<float>("matrix", {4, 4 * ranks()});
    Writer writer = open();
    put(writer, matrix, {{0, 4 * rank()}, {4, 4}});
    writer.put_all({});
    {
        const HookedDisk full([&](const DiskCall& call, const MakeCall& make) {
            return rank() == 0 && call.path == path && call.kind == DiskCall::Kind::write ? ENOSPC : make();
        });
        barrier();
        EXPECT_TRUE(!is_last_rank() || throws(ErrorCode::io, {"rank 0", "No space left"},
                                              [&] { return writer.read(matrix, whole(matrix.shape)); }));
        barrier();
    }
    EXPECT_TRUE(throws(ErrorCode::io, {"No space left"}, [&] { writer.close(); }));
}

TEST_P(Guarantees, GrowingVariablesOfAFewRowsTakeLittleRoom) {
    if (is_cdf5()) {
        GTEST_SKIP() << "CDF-5 has no growing dimensions";
    }
    const Dimension event = schema.growing_dimension("event");
    std::vector<Variable<double>> lists;
    while (lists.size() < 20) {
        lists.push_back(schema.variable<double>("v" + std::to_string(lists.size()), {event}));
    }
    Writer writer = open();
    const std::size_t row = writer.append(event, 1);
    for (const Variable<double>& list : lists) {
        writer.put(list, {{row}, {1}}, std::vector{1.0});
    }
    writer.close();
    // NetCDF gives each a chunk of 4 KiB, and HDF5 takes 2.5 KiB for its index and header.
    EXPECT_LT(std::filesystem::file_size(path), lists.size() * 6656 * 11 / 10);
}

TEST_P(Guarantees, CompressedSeriesOfSmallStepsIsNoLargerThanStocks) {
    if (is_cdf5()) {
        GTEST_SKIP() << "CDF-5 has no compression";
    }
    constexpr std::size_t steps = 600;
    for (const std::size_t width : {8U, 60U}) {
        schema = {};
        Variable<float> field = series_of("field", width);
        field.shape[0] = steps;
        Writer writer = open({.compression = {.codec = Codec::deflate}});
        for (std::size_t step = 0; step < steps; ++step) {
            writer.next_step();
            is_last_rank() ? put(writer, field, {{step, 0}, {1, width}}) : void();
        }
        writer.close();
        EXPECT_TRUE(is_stored(field));
        on_root([&] {
            const std::string stocks = folder + "/stock.nc";
            std::array<int, 4> ids{};
            auto& [file, time, x, variable] = ids;
            ASSERT_EQ(nc_create(stocks.c_str(), NC_NETCDF4, &file), NC_NOERR);
            nc_def_dim(file, "time", NC_UNLIMITED, &time);
            nc_def_dim(file, "x", width, &x);
            nc_def_var(file, "field", NC_FLOAT, 2, &time, &variable);
            nc_def_var_deflate(file, variable, 1, 1, 1);
            const Box all = whole(field.shape);
            ASSERT_EQ(nc_put_vara(file, variable, all.start.data(), all.count.data(),
                                  values_of<float>(field.shape, all).data()),
                      NC_NOERR);
            nc_close(file);
            EXPECT_LT(std::filesystem::file_size(path), std::filesystem::file_size(stocks) * 11 / 10);
        });
    }
}

}  // namespace
}  // namespace slabio::test
