// When ranks meet, and that they never hang.
#include <numeric>

#include "mpi/fixture.hpp"
#include "mpi/syncs.hpp"

namespace slabio::test {
namespace {

using Counts = std::array<std::size_t, 4>;

class Checkpoints : public FileTest {
protected:
    /// Defines `rows`, with as many rows as the ranks have blocks, and gives this rank's.
    std::vector<Box> deal(const Counts& counts) {
        const auto before = [&](std::size_t r) {
            return std::accumulate(counts.data(), counts.data() + r, 0UL);
        };
        schema = {};
        rows = define<int>("rows", {before(ranks()) + 1, 6});
        const std::vector<Box> all = rows_of(rows.shape);
        return {all.data() + before(rank()), all.data() + before(rank() + 1)};
    }

    /// The rows that a reader finds written, as after a crash now.
    [[nodiscard]] std::size_t rows_recorded() const {
        std::size_t count = 0;
        for (const Box& box : Reader(MPI_COMM_SELF, path).written(rows, whole(rows.shape))) {
            count += box.count[0];
        }
        return count;
    }

    Variable<int> rows;
};

INSTANTIATE_TEST_SUITE_P(Formats, Checkpoints, all_formats(), format_name);

// Trap: collective puts hang on 0, 1 and 7 blocks.
TEST_P(Checkpoints, NoCombinationOfBlockCountsHangs) {
    for (const SyncMode mode : {SyncMode::min_blocks, SyncMode::independent, SyncMode::off}) {
        for (const Counts& counts : {Counts{0, 1, 7, 0}, {0, 0, 0, 0}, {1, 30, 2, 9}, {21, 20, 45, 22}}) {
            const std::vector<Box> mine = deal(counts);
            Writer writer = open({.sync = {.mode = mode}});
            plan_and_put(writer, rows, mine);
            writer.checkpoint();
            writer.close();
            const Box filled{{0, 0}, {rows.shape[0] - 1, 6}};
            EXPECT_EQ(read().read(rows, filled), values_of<int>(rows.shape, filled));
        }
    }
}

TEST_P(Checkpoints, RanksMayPutFewerOrMoreThanTheyPlannedAndInAnyOrder) {
    std::vector<Box> mine = deal({30, 25, 40, 22});
    Writer writer = open({.write = {.buffer = 500}});
    std::vector<Box> planned = mine;
    planned.resize(rank() == 1 ? 21 : mine.size());
    writer.plan(rows, planned);
    mine.resize(rank() == 0 ? 3 : mine.size());
    std::reverse(mine.begin(), mine.end());
    for (const Box& box : mine) {
        put(writer, rows, box);
    }
    EXPECT_FALSE(writer.close().complete);
    EXPECT_EQ(rows_recorded(), sum_over_ranks(mine.size()));
}

TEST_P(Checkpoints, ThereAreAsManyAsAskedForAndTheLastCoversEverything) {
    for (const Counts& counts : {Counts{50, 33, 21, 64}, {50, 3, 21, 64}, {7, 0, 21, 64}}) {
        const std::vector<Box> mine = deal(counts);
        for (const Background background : {Background::off, Background::automatic}) {
            Writer writer = open({.file = {.coherent = true}, .sync = {.background = background}});
            syncs() = {};
            plan_and_put(writer, rows, mine);
            const std::size_t scheduled = std::min<std::size_t>(20, mine.size());
            EXPECT_LE(syncs().of_journal, scheduled);  // Time thins out those that nobody waits for.
            EXPECT_GE(syncs().of_journal,
                      background == Background::off ? scheduled : std::min(scheduled, 1UL));
            barrier();
            EXPECT_EQ(rows_recorded(), rows.shape[0] - 1);
            barrier();
        }
    }
}

TEST_P(Checkpoints, CollectiveOneRecordsEveryRanksShare) {
    const Counts counts{8, 4, 12, 16};
    const std::vector<Box> mine = deal(counts);
    Writer writer = open({.sync = {.checkpoints = 4, .background = Background::off}});
    std::size_t done = 0;
    for (const Box& box : writer.plan(rows, mine)) {
        put(writer, rows, box);
        if (++done == mine.size() / 2) {
            barrier();
            EXPECT_EQ(rows_recorded(), (rows.shape[0] - 1) / 2);
            barrier();
        }
    }
}

TEST_P(Checkpoints, PutsWaitForNobody) {
    for (const SyncMode mode : {SyncMode::min_blocks, SyncMode::independent, SyncMode::off}) {
        const std::vector<Box> mine = deal({5, 5, 5, 5});
        Writer writer =
            open({.sync = {.mode = mode, .background = Background::off}, .write = {.buffer = 400}});
        writer.plan(rows, mine);
        syncs() = {};
        for (std::size_t turn = 0; turn < ranks(); ++turn) {
            for (const Box& box : turn == rank() ? mine : std::vector<Box>()) {
                put(writer, rows, box);
            }
            barrier();
        }
        EXPECT_EQ(syncs().of_journal >= 5, mode != SyncMode::off);
        EXPECT_EQ(rows_recorded(), mode == SyncMode::off ? 0 : 5 * ranks());
        barrier();
        writer.checkpoint();
        EXPECT_EQ(rows_recorded(), mode == SyncMode::off ? 0 : 5 * ranks());
        writer.close();
        EXPECT_EQ(rows_recorded(), 5 * ranks());
    }
}

TEST_P(Checkpoints, PlansAccumulateAndOtherCollectiveCallsMayComeBetweenPuts) {
    const std::vector<Box> mine = deal({12, 9, 20, 10});
    const auto other = define<float>("other", {9, 2});
    Writer writer = open({.sync = {.checkpoints = 6}});
    std::vector<Box> left = writer.plan(rows, mine);
    const auto put_some = [&](std::size_t count) {
        for (; count > 0; --count, left.pop_back()) {
            put(writer, rows, left.back());
        }
    };
    put_some(rank());
    const std::vector<Box> others = writer.plan(other, own_share(rows_of(other.shape)));
    put_some(4 - rank());
    writer.checkpoint();
    EXPECT_EQ(rows_recorded(), 4 * ranks());
    barrier();
    for (const Box& box : others) {
        put(writer, other, box);
        put_some(left.empty() ? 0 : 1);
    }
    put_some(left.size());
    barrier();
    EXPECT_EQ(rows_recorded(), rows.shape[0] - 1);
    EXPECT_EQ(writer.plan(rows, rows_of(rows.shape)), std::vector{rows_of(rows.shape).back()});
    writer.close();
    EXPECT_TRUE(is_stored(other));
}

TEST_P(Checkpoints, TwoFilesMayBeWrittenInOneLoop) {
    const std::vector<Box> mine = deal({6, 6, 6, 6});
    Writer first = open();
    Writer second(MPI_COMM_WORLD, folder + "/second." + GetParam(), schema);
    first.plan(rows, mine);
    for (const Box& box : second.plan(rows, mine)) {
        put(rank() % 2 == 0 ? first : second, rows, box);
        put(rank() % 2 == 0 ? second : first, rows, box);
    }
    second.close();
    first.close();
    EXPECT_EQ(rows_recorded(), 6 * ranks());
}

TEST_P(Checkpoints, ProgramsOwnMessagesAreLeftAlone) {
    const std::vector<Box> mine = deal({3, 4, 5, 6});
    int message = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&message, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    Writer writer = open();
    plan_and_put(writer, rows, mine);
    writer.close();
    const int sent = 42;
    MPI_Send(&sent, 1, MPI_INT, static_cast<int>(rank()), 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_EQ(message, sent);
}

}  // namespace
}  // namespace slabio::test
