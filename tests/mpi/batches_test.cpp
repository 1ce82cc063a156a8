// The collective calls put_all and get_all.

#include "mpi/fixture.hpp"
#include "mpi/syncs.hpp"

namespace {

std::size_t collective_writes = 0;

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): they differ between MPIs
int MPI_File_write_at_all(MPI_File file, MPI_Offset offset, const void* data, int count,
                          MPI_Datatype datatype, MPI_Status* status) {
    ++collective_writes;
    return PMPI_File_write_at_all(file, offset, data, count, datatype, status);
}

namespace slabio::test {
namespace {

class Batches : public FileTest {
protected:
    /// Every `ranks()`-th cell, backwards.
    [[nodiscard]] static std::vector<std::int64_t> own_cells(std::int64_t count) {
        std::vector<std::int64_t> cells;
        for (auto cell = count - 1 - static_cast<std::int64_t>(rank()); cell >= 0;
             cell -= static_cast<std::int64_t>(ranks())) {
            cells.push_back(cell);
        }
        return cells;
    }

    [[nodiscard]] static std::vector<float> values_at(const std::vector<std::int64_t>& cells) {
        std::vector<float> values(cells.size());
        std::ranges::transform(cells, values.begin(),
                               [](auto cell) { return value_at<float>(static_cast<std::size_t>(cell)); });
        return values;
    }

    Variable<float> field = define<float>("field", {12, 4});
    std::vector<std::int64_t> cells = own_cells(48);
    std::vector<float> values = values_at(cells);
    std::string last_rank = "rank " + std::to_string(ranks() - 1);
};

INSTANTIATE_TEST_SUITE_P(Formats, Batches, all_formats(), format_name);

TEST_P(Batches, BadPieceOnOneRankIsAnErrorOnAllAndNothingIsStored) {
    std::vector<float> three(3, 9);
    const std::vector<std::pair<std::string, std::function<void(Batch&)>>> faults{
        {"the index 48 of its element 1 is out of range",
         [&](Batch& b) {
             b.add(field, IndexMap(std::vector{0, 48, 99}), three);
         }},
        {"the index -2 of its element 2",
         [&](Batch& b) {
             b.add(field, IndexMap(std::vector{0, -1, -2}), three);
         }},
        {"the index 48 of its element 2",
         [&](Batch& b) {
             b.add(field, IndexMap(std::vector<slabio::Run>{{46, 3}}), three);
         }},
        {"size is 3, but the map for \"field\" has 4",
         [&](Batch& b) {
             b.add(field, IndexMap(std::vector{0, 1, 2, 3}), three);
         }},
        {"size is 2, but box [0:1, 0:4]",
         [&](Batch& b) {
             b.add(field, {{0, 0}, {1, 4}}, strided(three.data(), {2}, {2}));
         }},
        {"size is 3, but the strided box",
         [&](Batch& b) {
             b.add(field, {{0, 0}, {2, 2}, {2, 2}}, three);
         }},
        {"with a stride of 2 lie outside",
         [&](Batch& b) {
             b.add(field, {{0, 0}, {1, 3}, {1, 2}}, three);
         }},
        {"a stride of 0",
         [&](Batch& b) {
             b.add(field, {{0, 0}, {1, 3}, {1, 0}}, three);
         }},
        {"has no steps",
         [&](Batch& b) {
             b.add(field, at_step(0, {{0}, {3}}), three);
         }},
        {"MPI_INT, which is not float32", [&](Batch& b) {
             b.add(field, {{0, 0}, {1, 3}}, datatype_view(three.data(), 3, MPI_INT));
         }}};
    const auto all_are_refused = [&](const std::function<void(const Batch&)>& call) {
        for (const auto& [why, add_fault] : faults) {
            Batch batch;
            batch.add(field, {{rank(), 0}, {1, 3}}, three);
            if (is_last_rank()) {
                add_fault(batch);
            }
            EXPECT_TRUE(throws(ErrorCode::invalid_argument, {path, last_rank, why}, [&] { call(batch); }));
        }
    };
    Writer writer = open();
    Batch batch;
    batch.add(field, IndexMap(cells), values);
    writer.put_all(batch);
    all_are_refused([&](const Batch& bad) { writer.put_all(bad); });
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"index 5 more than once"}, [&] {
        writer.put(field, IndexMap(std::vector{5, 6, 5}), three);
    }));
    EXPECT_TRUE(writer.close().complete);
    EXPECT_TRUE(is_stored(field));

    const Reader reader = read();
    all_are_refused([&](const Batch& bad) { reader.get_all(bad); });
    EXPECT_EQ(three, std::vector<float>(3, 9));
    batch.add(field, IndexMap(cells), std::as_const(values));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"const"}, [&] { reader.get_all(batch); }));
}

TEST_P(Batches, MissingCellOnOneRankIsAnErrorOnAll) {
    Writer writer = open();
    on_root([&] { writer.put(field, {{0, 0}, {12, 2}, {1, 2}}, std::vector<float>(24, 1)); });
    writer.close();
    const Reader reader = read();
    std::vector<float> two(2);
    Batch batch;
    batch.add(field, IndexMap(std::vector{6, is_last_rank() ? 9 : 8}), two);
    EXPECT_TRUE(throws(ErrorCode::missing_data, {last_rank, "[2:3, 1:2]"}, [&] { reader.get_all(batch); }));
}

TEST_P(Batches, CallOrdersRanksAndARaceWithinItIsReported) {
    const auto raced = define<int>("raced", {6});
    for (const Route route : {Route::automatic, Route::exchange, Route::collective}) {
        Writer writer = open({.write = {.route = route}});
        if (is_last_rank()) {
            put(writer, field, {{0, 1}, {12, 2}}, 1);
        }
        const Box last_row{{11, 0}, {1, 4}};
        const std::vector<float> stale(4, -1);
        const std::vector<int> two{1, 2};
        Batch batch;
        batch.add(field, IndexMap(cells), values);
        if (rank() < 2) {
            batch.add(raced, IndexMap(std::vector<std::size_t>{4, rank()}), two);
        }
        writer.put_all(batch);
        batch.clear();
        if (is_last_rank()) {
            batch.add(field, last_row, stale);
        }
        writer.put_all(batch);
        if (rank() == 0) {
            put(writer, field, last_row);
        }
        const CloseReport report = writer.close();
        EXPECT_TRUE(is_stored(field));
        ASSERT_EQ(report.overlap_count, ranks() > 1 ? 1 : 0);
        EXPECT_TRUE(ranks() == 1 || report.overlaps[0].box == (Box{{4}, {1}}));
    }
}

TEST_P(Batches, OnlyTheCollectiveRouteWritesByMpisCollectiveCalls) {
    const auto wide = define<float>("wide", {64, 8 * ranks()});
    const Box box{{0, 8 * rank()}, {64, 8}};
    const std::vector<float> own = values_of<float>(wide.shape, box);
    Batch batch;
    batch.add(wide, box, own);
    for (const Route route : {Route::automatic, Route::exchange, Route::collective}) {
        Writer writer = open({.write = {.route = route}});
        collective_writes = 0;
        writer.put_all(batch);
        writer.checkpoint();
        EXPECT_TRUE(ranks() == 1 || (sum_over_ranks(collective_writes) > 0) == (route == Route::collective));
        writer.close();
        EXPECT_TRUE(is_stored(wide));
    }
}

TEST_P(Batches, ManyRoundsAndLoadsGoBothWays) {
    // Over 32768 pieces, and more for each aggregator than a round or the buffer takes.
    const auto large = define<double>("large", {1100, 2048}, {.chunks = {300, 1024}});
    std::vector<double> own;
    std::vector<Box> boxes;
    for (std::size_t column = 0; column < 2048; column += 16) {
        for (std::size_t row = 0; row < 1100 && column / 16 % ranks() == rank(); row += 2) {
            boxes.push_back({{1098 - row, column}, {2, 16}});
            const std::vector<double> part = values_of<double>(large.shape, boxes.back());
            own.insert(own.end(), part.begin(), part.end());
        }
    }
    Batch batch;
    for (std::size_t i = 0; i < boxes.size(); ++i) {
        batch.add(large, boxes[i], std::span(own).subspan(32 * i, 32));
    }
    Writer writer = open({.write = {.buffer = std::size_t{1} << (ranks() % 2 == 0 ? 26U : 10U)}});
    writer.put_all(batch);
    writer.close();
    EXPECT_TRUE(is_stored(large));
    const std::vector<double> expected = own;
    std::ranges::fill(own, 0);
    read().get_all(batch);
    EXPECT_TRUE(own == expected);
}

TEST_P(Batches, MapThatRepeatsCellsReadsMoreThanATileHolds) {
    const auto row = define<double>("row", {100'000});
    Writer writer = open();
    on_root([&] { put(writer, row, whole(row.shape)); });
    writer.close();
    const IndexMap map(std::vector<slabio::Run>(7, {0, 100'000}));
    std::vector<double> found(map.size());
    Batch batch;
    batch.add(row, map, found);
    read().get_all(batch);
    for (std::size_t i = 0; i < found.size(); ++i) {
        ASSERT_EQ(found[i], value_at<double>(i % 100'000));
    }
}

TEST_P(Batches, PlannedBoxesStoreOnlyWhatIsMissingAndMakeCheckpoints) {
    const Box earlier{{0, 1}, {12, 1}};
    crash_after([&](Writer& writer) { plan_and_put(writer, field, {earlier}); });
    Writer writer = resume({.sync = {.checkpoints = 3, .background = Background::off}});
    const std::vector<Box> rows = writer.plan(field, own_share(rows_of(field.shape)));
    std::vector<float> first = values_of<float>(field.shape, rows[0]);
    std::vector<float> second = values_of<float>(field.shape, rows[1]);
    first[1] = second[1] = -1;
    Batch batch;
    batch.add(field, rows[0], first);
    if (rank() == 0) {
        batch.add(field, rows[1], second);
    }
    syncs() = {};
    writer.put_all(batch);
    EXPECT_EQ(syncs().of_journal > 0, ranks() > 1);  // One rank has its first after 4 rows.
    for (const Box& box : std::span(rows).subspan(batch.size())) {
        put(writer, field, box);
    }
    EXPECT_TRUE(writer.close().complete);
    EXPECT_TRUE(is_stored(field));
}

TEST_P(Batches, KilledRunsMapsAreKnownToAPlanCellByCell) {
    const std::vector<std::int64_t> some{47, 3, 0, 2, 1, 9};
    crash_after([&](Writer& writer) {
        writer.put(field, IndexMap(some), values_at(some));
        writer.checkpoint();
        writer.put(field, IndexMap(std::vector{9, 10}), std::vector<float>{-1, -1});
    });
    EXPECT_EQ(read().written(field, whole(field.shape)),
              (std::vector<Box>{{{0, 0}, {1, 4}}, {{2, 1}, {1, 1}}, {{11, 3}, {1, 1}}}));
    Writer writer = resume();
    EXPECT_EQ(sum_over_ranks(plan_and_put(writer, field, own_share(rows_of(field.shape)))), 11);
    writer.close();
    EXPECT_TRUE(is_stored(field));
    EXPECT_EQ(read().stats(field).real, (Range{1.0, 48.0, 48, 0}));
}

TEST_P(Batches, MapOnATriangleCountsOnlyItsCells) {
    const auto square = define<float>("square", {6, 6}, {.triangle = Triangle::upper});
    Writer writer = open();
    writer.put(square, IndexMap(own_cells(35)), values_at(own_cells(35)));
    writer.close();
    EXPECT_EQ(read().written_fraction(square), 20.0 / 21);
    EXPECT_EQ(read().stats(square).real, (Range{1.0, 30.0, 20, 0}));
}

TEST_P(Batches, WiderTypesAndTwinsAreReadOnRequest) {
    const auto small = define<std::int8_t>("small", {3});
    const auto wave = define<std::complex<float>>("wave", {5000});
    Writer writer = open();
    on_root([&] {
        writer.put(small, whole(small.shape), std::vector<std::int8_t>{-128, 0, 127});
        put(writer, wave, {{0}, {4999}});
    });
    writer.close();
    const Reader reader = read();
    EXPECT_EQ(reader.read(reader.variable_as<float>("small")), (std::vector<float>{-128, 0, 127}));
    EXPECT_EQ(reader.stats(reader.variable_as<double>("small")).real, (Range{-128.0, 127.0, 3, 0}));
    const Box known{{0}, {4999}};
    EXPECT_EQ(reader.read(reader.variable_as<std::complex<double>>("wave"), known),
              values_of<std::complex<double>>(wave.shape, known));

    const auto parts = reader.variable_as<double>("wave");
    std::vector<double> found(4);
    Batch batch;
    batch.add(parts, {{1, 1}, {2, 1}, {2, 1}}, std::span(found).first(2));
    batch.add(parts, IndexMap(std::vector{9996, 1}), std::span(found).last(2));
    reader.get_all(batch);
    EXPECT_EQ(found, (std::vector<double>{-1, -2, 4999, -0.5}));
    EXPECT_TRUE(throws(ErrorCode::missing_data, {"[4999:5000]"},
                       [&] { return reader.read(parts, IndexMap(std::vector{9999})); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"range of uint64"},
                       [&] { return reader.read(reader.variable_as<std::uint64_t>("small")); }));
    EXPECT_TRUE(
        throws(ErrorCode::invalid_argument, {"variable_as"}, [&] { return reader.variable<int>("small"); }));
}

TEST_P(Batches, HolesAreReadAsTheFillValueOnRequest) {
    const auto sparse = define<float>("sparse", {4}, {.fill_value = -1});
    Writer writer = open();
    if (is_last_rank()) {
        writer.put(sparse, {{1}, {2}}, std::vector{5.F, 6.F});
    }
    writer.close();
    const Reader reader = read();
    std::vector<float> found(3);
    Batch batch;
    batch.add(sparse, IndexMap(std::vector{3, 2, 0}), found);
    EXPECT_TRUE(throws(ErrorCode::missing_data, {"not written"}, [&] { reader.get_all(batch); }));
    reader.get_all(batch, Missing::fill);
    EXPECT_EQ(found, (std::vector{-1.F, 6.F, -1.F}));
}

// Trap: on Open MPI, PnetCDF calls a write that was cut short a success.
TEST_P(Batches, FailedWriteReachesEveryRankOnEveryRoute) {
    const auto large = define<double>("large", {600, 600 * ranks()}, {.chunks = 300});
    const Box box{{0, 600 * rank()}, {600, 600}};
    const std::vector<double> own = values_of<double>(large.shape, box);
    Batch batch;
    batch.add(large, box, own);
    for (const Route route : {Route::automatic, Route::exchange, Route::collective}) {
        Writer writer = open({.write = {.route = route}});
        EXPECT_TRUE(throws(ErrorCode::io, {path}, [&] {
            const FileSizeLimit limit(true, 100'000);
            writer.put_all(batch);
            writer.checkpoint();  // The writes may have been in the background until now.
        }));
        EXPECT_TRUE(throws(ErrorCode::io, {path}, [&] { writer.close(); }));
        barrier();
        EXPECT_EQ(read().written_fraction(large), 0);
    }
}

TEST_P(Batches, RankThatClosesInsteadGetsAllAnError) {
    if (ranks() == 1) {
        GTEST_SKIP() << "needs two ranks";
    }
    Writer writer = open();
    writer.put(field, IndexMap(cells), values);
    EXPECT_TRUE(throws(ErrorCode::usage, {"rank 0 called put_all while another called checkpoint or close"},
                       [&] { is_last_rank() ? static_cast<void>(writer.close()) : writer.put_all({}); }));
    EXPECT_TRUE(is_stored(field));
}

}  // namespace
}  // namespace slabio::test
