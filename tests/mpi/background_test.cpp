// What the I/O threads do while the program goes on.
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <thread>

#include "mpi/fixture.hpp"
#include "mpi/syncs.hpp"
#include "support/disk.hpp"

namespace slabio::test {
namespace {

using namespace std::chrono_literals;

class InBackground : public FileTest {
protected:
    [[nodiscard]] Reader look() const { return {MPI_COMM_SELF, path}; }
    [[nodiscard]] static Box own_row(std::size_t step) { return {{step, rank(), 0}, {1, 1, width}}; }
    [[nodiscard]] Variable<float> field_of(std::size_t steps) const {
        Variable<float> variable = field;
        variable.shape[0] = steps;
        return variable;
    }

    static constexpr std::size_t width = 70'000;
    const Settings background{.sync = {.background = Background::on}};
    Variable<int> matrix = define<int>("matrix", {8 * ranks(), 50});
    std::vector<Box> rows = own_share(rows_of(matrix.shape));
    Variable<float> field = schema.variable<float>(
        "field",
        {schema.unlimited_dimension("time"), schema.dimension("y", ranks()), schema.dimension("x", width)});
};

INSTANTIATE_TEST_SUITE_P(Formats, InBackground, all_formats(), format_name);

TEST_P(InBackground, StepsGoOnWhileTheDiskStandsStillAndCountWithNoFurtherCall) {
    Writer writer = open(background);
    {
        const StalledDisk stalled;
        std::vector<float> values;
        for (std::size_t step = 0; step < 3; ++step) {
            writer.next_step();
            values = values_of<float>(field_of(3).shape, own_row(step));
            writer.put(field, own_row(step), values);
            std::ranges::fill(values, -1.F);  // The memory is the program's again.
        }
        EXPECT_EQ(look().info().steps, 0);
        EXPECT_EQ(stock_length(path, "time"), 0);
        barrier();
    }
    EXPECT_TRUE(eventually([&] { return look().info().steps >= 2; }));
    EXPECT_EQ(look().read(field, own_row(1)), values_of<float>(field_of(3).shape, own_row(1)));
    barrier();
    writer.close();
    EXPECT_TRUE(is_stored(field_of(3)));
}

TEST_P(InBackground, ScheduledCheckpointCountsWithNoFurtherCall) {
    Writer writer = open({.sync = {.mode = SyncMode::independent, .checkpoints = 2}});
    writer.plan(matrix, rows);
    {
        const StalledDisk stalled;
        std::for_each(rows.begin(), rows.begin() + 4, [&](const Box& row) { put(writer, matrix, row); });
        EXPECT_FALSE(look().is_written(matrix, rows[0]));
    }
    EXPECT_TRUE(eventually([&] { return look().is_written(matrix, rows[3]); }));
    std::for_each(rows.begin() + 4, rows.end(), [&](const Box& row) { put(writer, matrix, row); });
    EXPECT_TRUE(look().is_written(matrix, rows.back()));  // The last one is not left to the background.
}

TEST_P(InBackground, NextStepIsDurableOnReturnByDefault) {
    Writer writer = open();
    for (std::size_t step = 0; step < 3; ++step) {
        writer.next_step();
        EXPECT_EQ(look().info().steps, step);
        EXPECT_EQ(stock_length(path, "time"), step);
        put(writer, field_of(3), own_row(step));
        barrier();
    }
}

TEST_P(InBackground, FailureIsThrownByTheRanksNextCallAndThenReachesAll) {
    const auto large = define<float>("large", {1024, 1024}, {.chunks = 1024});
    Writer writer = open(background);
    std::atomic<bool> has_failed = false;
    std::atomic<bool> has_said_so = false;
    const HookedDisk disk([&](const DiskCall& call, const MakeCall& make) {
        if (is_last_rank() && call.path == path && call.bytes.size() >= width) {
            has_failed = true;
            return ENOSPC;
        }
        has_said_so = has_failed && call.path == journal();
        return make();
    });
    if (is_last_rank()) {
        EXPECT_TRUE(throws(ErrorCode::io, {"\"large\"", "No space left"}, [&] {
            put(writer, large, whole(large.shape));
            EXPECT_TRUE(eventually([&] { return has_said_so.load(); }));
            put(writer, matrix, rows[0]);
        }));
    }
    const std::string culprit = "rank " + std::to_string(ranks() - 1);
    EXPECT_TRUE(throws(ErrorCode::io, {culprit, "No space left"}, [&] { writer.close(); }));
    EXPECT_FALSE(look().is_written(large, {{0, 0}, {1, 1}}));
}

TEST_P(InBackground, NextStepMakesNoCheckpointSoonerThanTheLeastInterval) {
    Writer writer = open({.sync = {.min_interval = 500}});
    syncs() = {};
    for (std::size_t step = 0; step < 6; ++step) {
        writer.next_step();
        put(writer, field_of(6), own_row(step));
    }
    EXPECT_EQ(syncs().of_data + syncs().of_journal, 0);
    EXPECT_EQ(stock_length(path, "time"), 0);
    barrier();
    writer.checkpoint();
    EXPECT_EQ(look().info().steps, 6);
    EXPECT_TRUE(is_stored(field_of(6)));
}

TEST_P(InBackground, PutMakesACheckpointAfterTheLongestInterval) {
    Writer writer = open({.sync = {.max_interval = 0.05}});
    put(writer, matrix, rows[0]);
    std::this_thread::sleep_for(60ms);
    put(writer, matrix, rows[1]);
    EXPECT_TRUE(eventually([&] { return look().is_written(matrix, rows[1]); }));
    EXPECT_EQ(look().read(matrix, rows[0]), values_of<int>(matrix.shape, rows[0]));
}

TEST_P(InBackground, RankThatIsEarlyAtItsCheckpointsGoesOn) {
    Writer writer = open({.sync = {.checkpoints = 4}, .write = {.route = Route::exchange}});
    writer.plan(matrix, rows);
    for (std::size_t turn = 0; turn < ranks(); ++turn) {
        for (std::size_t i = 0; turn == rank() && i + 1 < rows.size(); ++i) {
            put(writer, matrix, rows[i]);
        }
        barrier();
    }
    put(writer, matrix, rows.back());
    barrier();
    EXPECT_EQ(look().written_fraction(matrix), 1);
    writer.close();
    EXPECT_TRUE(is_stored(matrix));
}

TEST_P(InBackground, RanksThatMeetElsewhereAfterEachPutStillMakeTheirCheckpoints) {
    Writer writer = open({.sync = {.checkpoints = 8}, .write = {.route = Route::exchange}});
    writer.plan(matrix, rows);
    for (std::size_t i = 0; i + 1 < rows.size(); ++i) {
        std::this_thread::sleep_for(i % ranks() == rank() ? 40ms : 0ms);
        put(writer, matrix, rows[i]);
        barrier();
    }
    EXPECT_TRUE(eventually([&] { return look().is_written(matrix, rows[1]); }));
    barrier();
    put(writer, matrix, rows.back());
    writer.close();
    EXPECT_TRUE(is_stored(matrix));
}

TEST_P(InBackground, RanksThatPutInTurnDoNotWaitEverLongerForEachOther) {
    const auto line = define<int>("line", {40 * ranks(), 1});
    const std::vector<Box> cells = own_share(rows_of(line.shape));
    Writer writer = open({.write = {.route = Route::exchange}});
    writer.plan(line, cells);
    for (std::size_t turn = 0; turn < 39 * ranks(); ++turn) {
        if (turn % ranks() == rank()) {
            put(writer, line, cells[turn / ranks()]);
        }
        barrier();
    }
    put(writer, line, cells.back());
    writer.close();
    EXPECT_TRUE(is_stored(line));
}

TEST_P(InBackground, NoRankOvertakesTheWritesThatAnotherHasUnderWay) {
    const HookedDisk slow([&](const DiskCall& call, const MakeCall& make) {
        std::this_thread::sleep_for(rank() == 0 && call.bytes.size() >= width ? 100ms : 0ms);
        return make();
    });
    const Variable<float> one_step = field_of(1);
    const Box row{{0, 0, 0}, {1, 1, width}};
    for (const bool overwrites : {false, true}) {
        Writer writer = open(background);
        writer.next_step();
        if (rank() == 0) {
            put(writer, one_step, row, 1);
        }
        writer.put_all({});
        if (is_last_rank() && overwrites) {
            put(writer, one_step, row, 2);
        } else if (is_last_rank()) {
            std::vector<float> found(width);
            writer.get(one_step, row, found);
            EXPECT_EQ(found, values_of<float>(one_step.shape, row, 1));
        }
        writer.close();
        EXPECT_EQ(read().read(one_step, row), values_of<float>(one_step.shape, row, overwrites ? 2 : 1));
        barrier();
    }
}

TEST_P(InBackground, LastSaveDoesNotWaitForARankWhoseDiskIsGone) {
    std::atomic<bool> is_gone = false;
    const HookedDisk failing([&](const DiskCall& call, const MakeCall& make) {
        if (rank() == 0 && call.bytes.size() >= width) {
            std::this_thread::sleep_for(100ms);
            is_gone = true;
        }
        return is_gone && !call.bytes.empty() ? EIO : make();
    });
    const Variable<float> one_step = field_of(1);
    EXPECT_TRUE(throws(ErrorCode::io, {std::strerror(EIO)}, [&] {
        Writer writer = open(background);
        writer.next_step();
        if (rank() == 0) {
            put(writer, one_step, {{0, 0, 0}, {1, 1, width}});
        }
        writer.put_all({});
        if (rank() == 1) {
            put(writer, one_step, {{0, 0, 1}, {1, 1, 2}}, 2);  // It waits in the buffer.
        }
        std::this_thread::sleep_for(300ms);
        writer.close();
    }));
}

// Trap: the heap is corrupted.
TEST_P(InBackground, ProgramsThreadsTakeTurns) {
    constexpr std::size_t pieces = 700;
    Writer writer = open({.write = {.buffer = 50'000}});
    writer.next_step();
    {
        std::vector<std::jthread> threads;
        for (std::size_t first = 0; first < 4; ++first) {
            threads.emplace_back([&, first] {
                for (std::size_t piece = first; piece < pieces; piece += 4) {
                    put(writer, field_of(1), {{0, rank(), piece * (width / pieces)}, {1, 1, width / pieces}});
                }
            });
        }
    }
    writer.close();
    EXPECT_TRUE(is_stored(field_of(1)));
    EXPECT_EQ(read().stats(field).real.count, ranks() * width);
}

TEST_P(InBackground, IoThreadsSleepWhenIdleAndTakeNoSignals) {
    const auto lines_of_threads = [](std::string_view start) {
        std::vector<std::string> lines;
        for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
            std::ifstream status(thread.path() / "status");
            std::string line;
            for (bool is_ours = std::getline(status, line) && line.ends_with("slabio-io");
                 is_ours && std::getline(status, line);) {
                lines.insert(lines.end(), line.starts_with(start) ? 1 : 0, line);
            }
        }
        return lines;
    };
    {
        Writer writer = open(background);
        writer.next_step();
        put(writer, field_of(1), own_row(0));
        writer.next_step();
        EXPECT_TRUE(eventually([&] {
            const auto before = lines_of_threads("voluntary_ctxt_switches");
            std::this_thread::sleep_for(120ms);
            return lines_of_threads("voluntary_ctxt_switches") == before;
        }));
        const auto masks = lines_of_threads("SigBlk:");
        EXPECT_FALSE(masks.empty());
        for (const std::string& mask : masks) {
            EXPECT_TRUE(mask.ends_with("7ffbfeff") || mask.ends_with("fffbfeff")) << mask;  // all that can be
        }
    }
    EXPECT_TRUE(lines_of_threads("SigBlk:").empty());
}

}  // namespace
}  // namespace slabio::test
