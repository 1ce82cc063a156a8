// Nodes that read stale bytes and hold written ones back: the real ones of tests/cluster or, on a local file
// system, a model in each rank.
#include <atomic>
#include <filesystem>
#include <latch>
#include <numeric>
#include <thread>

#include "mpi/fixture.hpp"
#include "support/caching_client.hpp"
#include "support/file_system.hpp"
#include "transport/transport.hpp"

namespace slabio::test {
namespace {

class Clients : public FileTest {
protected:
    Clients() {
        if (detail::is_local(detail::file_system_of(folder))) {
            model.emplace(path);
        }
    }

    /// Runs `work` with all ranks as committers and with just one, in the foreground and in the background.
    void in_each_way(const std::function<void(const Settings&)>& work) const {
        for (const std::size_t aggregators : {ranks(), std::size_t{1}}) {
            for (const Background background : {Background::off, Background::on}) {
                Settings settings{.sync = {.background = background}, .write = {.aggregators = aggregators}};
                settings.file.coherent = model ? std::optional(false) : std::nullopt;
                SCOPED_TRACE(to_toml(settings));
                work(settings);
                barrier();
            }
        }
    }

    /// This rank's share of the cells whose index leaves `rest` when divided by four, outside the blocks.
    void put_map(Writer& writer, std::size_t rest, std::size_t salt = 0) const {
        std::vector<std::size_t> cells;
        std::vector<int> values;
        for (std::size_t cell = block_cells * ranks() + 4 * rank() + rest; cell < line.shape[0];
             cell += 4 * ranks()) {
            cells.push_back(cell);
            values.push_back(values_of<int>(line.shape, {{cell}, {1}}, salt)[0]);
        }
        if (rank() == 0 && rest == 0) {  // so that the blocks lie among the map's holes
            cells.insert(cells.begin(), 0);
            values.insert(values.begin(), values_of<int>(line.shape, {{0}, {1}}, salt)[0]);
        }
        Batch batch;
        batch.add(line, IndexMap(cells), values);
        writer.put_all(batch);
    }

    [[nodiscard]] static Box block_of(std::size_t owner) {
        return {{owner % ranks() * block_cells}, {block_cells}};
    }

    /// Writes a block by this rank's own descriptor.
    void put_alone(Writer& writer, const Box& box, std::size_t salt = 0) const {
        put(writer, line, box, salt);
        EXPECT_EQ(writer.read(line, box), values_of<int>(line.shape, box, salt));
    }

    void write_blocks_between_maps(const Settings& settings) const {
        Writer writer = open(settings);
        put_map(writer, 0);
        put_alone(writer, block_of(rank()));
        writer.checkpoint();
        for (const std::size_t rest : {1U, 0U, 2U, 3U}) {
            put_map(writer, rest);
        }
        EXPECT_TRUE(writer.close().complete);
    }

    [[nodiscard]] bool is_right() const {
        return sum_over_ranks(read().read(line) == values_of<int>(line.shape, whole(line.shape)) ? 0 : 1) ==
               0;
    }

    static constexpr std::size_t block_cells = 128;
    std::optional<CachingClient> model;
    Variable<int> line = define<int>("line", {2048});
};

INSTANTIATE_TEST_SUITE_P(Formats, Clients, all_formats(), format_name);

// Trap: an aggregator reads stale bytes for its holes, and writes them over another node's block.
TEST_P(Clients, BlocksThatWereWrittenAloneOutlastMapsAroundThem) {
    in_each_way([&](const Settings& settings) {
        write_blocks_between_maps(settings);
        EXPECT_TRUE(is_right());
    });
}

TEST_P(Clients, TileThatChangesHandsKeepsItsValuesUnlessTheModelIsTakenForCoherent) {
    if (!model || ranks() == 1) {
        GTEST_SKIP() << "needs two ranks, on the model";
    }
    std::vector<int> expected = values_of<int>(line.shape, whole(line.shape), 1);
    for (std::size_t cell = block_cells * ranks() + 1; cell < expected.size(); cell += 4) {
        expected[cell] = values_of<int>(line.shape, {{cell}, {1}})[0];
    }
    for (const bool is_coherent : {false, true}) {
        Writer writer = open({.file = {.coherent = is_coherent}});
        if (is_last_rank()) {
            put(writer, line, whole(line.shape), 1);
        }
        put_map(writer, 1);
        writer.close();
        EXPECT_EQ(stock(line) == expected, !is_coherent);
        barrier();
    }
}

// Trap: another rank reads zeros, and an earlier put wins over the batch.
TEST_P(Clients, CollectiveCallsOrderOneNodesWritesAgainstAnothers) {
    in_each_way([&](const Settings& settings) {
        Writer writer = open(settings);
        const Box own = block_of(rank());
        const Box next = block_of(rank() + 1);
        for (std::size_t salt = 3; salt > 0; --salt) {
            put_alone(writer, own, salt + 3);
            const std::vector<int> values = values_of<int>(line.shape, next, salt);
            Batch batch;
            batch.add(line, next, values);
            writer.put_all(batch);
            EXPECT_EQ(writer.read(line, own), values_of<int>(line.shape, own, salt));
            writer.put_all({});
        }
        put_alone(writer, own);
        for (const std::size_t rest : {0U, 1U, 2U, 3U}) {
            put_map(writer, rest);
        }
        writer.close();
        EXPECT_TRUE(is_right());
    });
}

// Trap: "filter returned failure during read".
TEST_P(Clients, CompressedChunksCanBeReplacedAndReadBack) {
    if (is_cdf5()) {
        GTEST_SKIP() << "CDF-5 has no compression";
    }
    in_each_way([&](Settings settings) {
        settings.compression.codec = Codec::deflate;
        settings.chunking.size = 175;
        Writer writer = open(settings);
        for (const std::size_t salt : {5U, 0U}) {
            put(writer, line, block_of(rank()), salt);
            writer.checkpoint();
            for (const std::size_t rest : {0U, 1U, 2U, 3U}) {
                put_map(writer, rest, salt);
                writer.checkpoint();
            }
            EXPECT_EQ(writer.read(line, whole(line.shape)),
                      values_of<int>(line.shape, whole(line.shape), salt));
            writer.put_all({});
        }
        writer.close();
        EXPECT_TRUE(is_right());
    });
}

TEST_P(Clients, HolesAreFilledWithoutLoss) {
    for (const Fill fill : {Fill::unwritten, Fill::first}) {
        const Settings settings{.file = {.fill = fill, .coherent = false}};
        Writer first = open(settings);
        put_map(first, 1);
        put_map(first, 2);
        first.close();
        Writer second = resume(settings);
        put_map(second, 3);
        second.close();
        std::vector<int> expected = values_of<int>(line.shape, whole(line.shape));
        for (std::size_t cell = 0; cell < expected.size(); ++cell) {
            if (cell < block_cells * ranks() || cell % 4 == 0) {
                expected[cell] = -2147483647;  // NetCDF's default
            }
        }
        EXPECT_EQ(stock(line), expected);
        barrier();
    }
}

// Trap: rank 0's own sync succeeds, and it vouches for values that were lost.
TEST_P(Clients, NothingIsSavedOnceAnotherRankHasTakenTheErrorOfALostWrite) {
    if (!model || ranks() == 1) {
        GTEST_SKIP() << "needs two ranks, on the model";
    }
    constexpr std::size_t tile_cells = 1U << 20U;
    const auto tiles = define<int>("tiles", {2 * ranks() * tile_cells}, {.chunks = tile_cells});
    for (const bool saves_alone : {false, true}) {
        // With no plan, a rank's puts are saved only by a later call. MPI-IO writes before a put returns.
        Writer writer = open({.sync = {.mode = SyncMode::independent, .background = Background::off},
                              .write = {.transport = Transport::mpiio}});
        const Box second{{tile_cells * (ranks() + rank())}, {tile_cells}};
        static_cast<void>(writer.plan(tiles, {second}));
        put(writer, tiles, {{tile_cells * rank()}, {tile_cells}});
        on_root([&] { model->fail_write_back(); });
        if (is_last_rank()) {
            EXPECT_TRUE(throws(ErrorCode::io, {"Input/output error"}, [&] { put(writer, tiles, second); }));
        }
        barrier();
        if (saves_alone && rank() == 0) {
            EXPECT_TRUE(throws(ErrorCode::io, {"could not sync", "Input/output error"},
                               [&] { put(writer, tiles, second); }));
        }
        EXPECT_TRUE(throws(ErrorCode::io, {"Input/output error"}, [&] { writer.close(); }));
        EXPECT_EQ(read().written_fraction(tiles), 0);
        barrier();
    }
}

// Trap: the error of a lost write goes to another call, or to another thread's sync, and a sync then
// succeeds.
TEST_P(Clients, NoSyncSucceedsOnceAnotherCallHasTakenTheErrorOfALostWrite) {
    if (!model) {
        GTEST_SKIP() << "needs the model";
    }
    using Disk = detail::PosixTransport;
    const std::array<std::function<void(Disk&)>, 3> calls{[](Disk& disk) { disk.extend(1U << 20U); },
                                                          [](Disk& disk) { disk.reserve(0, 1U << 20U); },
                                                          [](Disk& disk) { disk.sync(); }};
    for (const auto& call : calls) {
        on_root([&] {
            Disk disk(std::make_shared<detail::PosixFile>(path, detail::PosixFile::Access::write_or_create),
                      false);
            disk.write(0, detail::bytes_of("held back"));
            std::latch is_failing(1);
            const HookedDisk hook([&](const DiskCall& each, const MakeCall& make) {
                if (each.kind != DiskCall::Kind::write) {
                    return make();
                }
                is_failing.count_down();
                std::this_thread::sleep_for(std::chrono::milliseconds(20));
                return EIO;
            });
            const std::jthread other(
                [&] { EXPECT_TRUE(throws(ErrorCode::io, {"Input/output error"}, [&] { call(disk); })); });
            is_failing.wait();
            EXPECT_TRUE(throws(ErrorCode::io, {"Input/output error"}, [&] { disk.sync(); }));
        });
    }
}

TEST_P(Clients, SpareRoomIsBoundedByTheRunsGrowthAndTheLimitOnFileSizes) {
    on_root([&] {
        constexpr std::size_t old_bytes = 1'000'000;
        const auto file =
            std::make_shared<detail::PosixFile>(path, detail::PosixFile::Access::write_or_create);
        file->resize(old_bytes);
        detail::PosixTransport disk(file, false);
        const FileSizeLimit limit(true, old_bytes + 100'000);
        std::size_t resizes = 0;
        for (std::size_t added = 0; added < 100'000; added += 100) {
            resizes += disk.extend(old_bytes + added) ? 1U : 0U;
            ASSERT_GT(file->size(), old_bytes + added);
            ASSERT_LE(file->size(), old_bytes + 1 + 2 * added);
        }
        EXPECT_LE(resizes, 11);
        disk.trim();
        EXPECT_EQ(file->size(), old_bytes + 99'901);
        file->resize(old_bytes);
        EXPECT_TRUE(throws(ErrorCode::io, {"another program"}, [&] { disk.confirm_size(); }));
    });
}

TEST_P(Clients, StepsSeldomResizeAFileOnANetworkAndLeaveNoSpareRoom) {
    constexpr std::size_t steps = 40;
    schema = {};
    const auto field =
        schema.variable<float>("field", {schema.unlimited_dimension("time"), schema.dimension("x", 65536)});
    std::atomic<std::size_t> resizes = 0;
    const HookedDisk disk([&](const DiskCall& call, const MakeCall& make) {
        resizes += call.path == path && call.kind == DiskCall::Kind::resize ? 1U : 0U;
        return make();
    });
    Writer writer = open(
        {.file = {.coherent = model ? std::optional(false) : std::nullopt}, .sync = {.min_interval = 60}});
    const std::vector<float> values(field.shape[1], 1);
    while (writer.steps() < steps) {
        const std::size_t step = writer.next_step();
        if (is_last_rank()) {
            writer.put(field, Box{{step, 0}, {1, values.size()}}, values);
        }
    }
    EXPECT_TRUE(writer.close().complete);
    EXPECT_TRUE(model || resizes < steps / 3) << resizes;
    on_root(
        [&] { EXPECT_LT(std::filesystem::file_size(path), (steps + 4) * values.size() * sizeof(float)); });
}

TEST_P(Clients, OnlyAggregatorsOpenWriteAndSync) {
    const auto matrix = define<double>("matrix", {40 * ranks(), 40'000});
    std::size_t calls = 0;
    const HookedDisk disk([&](const DiskCall& call, const MakeCall& make) {
        calls += call.path.starts_with(path) ? 1U : 0U;
        return make();
    });
    Writer writer = open({.file = {.coherent = false}, .write = {.aggregators = 1}});
    for (const Box& row : own_share(rows_of(matrix.shape))) {
        put(writer, matrix, row, 1);
    }
    writer.checkpoint();
    put(writer, matrix, {{rank(), 0}, {1, 40'000}});
    writer.checkpoint();
    std::size_t open_files = 0;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
        std::error_code ignored;
        const bool is_open = (entry.symlink_status(ignored).permissions() &
                              std::filesystem::perms::owner_read) != std::filesystem::perms::none;
        const std::string name = std::filesystem::read_symlink(entry, ignored);
        const bool is_local_lock = model && name == journal();
        open_files += is_open && name.starts_with(path) && !is_local_lock ? 1U : 0U;
    }
    barrier();
    EXPECT_EQ(Reader(MPI_COMM_SELF, path).written_fraction(matrix), 1);
    writer.close();
    EXPECT_EQ(calls > 0, rank() == 0);
    EXPECT_EQ(open_files > 0, rank() == 0);
}

TEST_P(Clients, FailedSyncOfTheDirectoryIsAnErrorUnlessThereIsNoSuchSync) {
    const auto open_where_it_fails = [&](int error) {
        const HookedDisk disk([&](const DiskCall& call, const MakeCall& make) {
            return call.path == folder && call.kind == DiskCall::Kind::sync ? error : make();
        });
        open().close();
    };
    EXPECT_TRUE(throws(ErrorCode::io, {folder, "Input/output error"}, [&] { open_where_it_fails(EIO); }));
    EXPECT_NO_THROW(open_where_it_fails(EINVAL));
}

TEST_P(Clients, FileIsClosedUnfilledWhereFillingWouldExceedAQuota) {
    if (detail::file_system_of(folder) != detail::FileSystem::local_disk || !is_cdf5()) {
        GTEST_SKIP() << "needs a disk that tells of holes, and a format that must be filled";
    }
    const auto large = define<float>("large", {1024, 1024}, {.fill_value = -1.0F});
    for (const bool has_quota : {true, false}) {
        Writer writer = open();
        const HookedDisk disk([&](const DiskCall& call, const MakeCall& make) {
            return has_quota && call.kind == DiskCall::Kind::reserve ? EDQUOT : make();
        });
        testing::internal::CaptureStderr();
        writer.close();
        const std::string said = testing::internal::GetCapturedStderr();
        EXPECT_EQ(said.find("would exceed the quota") != std::string::npos, has_quota && rank() == 0) << said;
        EXPECT_EQ(stock(large).back(), has_quota ? 0 : -1);
        barrier();
    }
}

}  // namespace
}  // namespace slabio::test
