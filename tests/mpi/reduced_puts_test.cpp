// Blocks that several ranks hold parts of.
#include "mpi/fixture.hpp"
#include "mpi/operations.hpp"
#include "support/gpu.hpp"
#include "support/plain_range.hpp"

namespace slabio::test {
namespace {

class ReducedPuts : public FileTest {
protected:
    /// This rank's part of the test values: the parts of all `members` add up to them.
    [[nodiscard]] std::vector<double> part_of(const Box& box, const std::vector<std::size_t>& members) const {
        std::vector<double> values = values_of<double>(matrix.shape, box);
        for (double& value : values) {
            value = rank() == members.back() ? value - 3 * static_cast<double>(members.size() - 1) : 3;
        }
        return values;
    }

    void put_sum(Writer& writer, const Box& box, const Subgroup& group) const {
        writer.put_reduced(matrix, box, part_of(box, group.members), std::plus<>(), group.comm);
    }

    void expect_whole_file() const {
        const Statistics stats = read().stats(matrix);
        EXPECT_EQ(stats.quality, StatsQuality::exact);
        EXPECT_EQ(stats.real, plain_range(values_of<double>(matrix.shape, whole(matrix.shape))));
        EXPECT_TRUE(verify(MPI_COMM_WORLD, path).sound());
        EXPECT_TRUE(is_stored(matrix));
    }

    Variable<double> matrix = define<double>("matrix", {24, 10});
    std::vector<Box> rows = rows_of(matrix.shape);
};

INSTANTIATE_TEST_SUITE_P(Formats, ReducedPuts, all_formats(), format_name);

TEST_P(ReducedPuts, OperandsComeInTheOrderOfTheGroup) {
    const Subgroup backwards(0);
    Writer writer = open();
    writer.put_reduced(
        matrix, whole(matrix.shape), values_of<double>(matrix.shape, whole(matrix.shape), rank()),
        [](double /*left*/, double right) { return right; }, backwards.comm);
    writer.close();
    expect_whole_file();
}

TEST_P(ReducedPuts, ABlockLargerThanTheBufferGoesInSlabs) {
    schema = {};
    matrix = define<double>("matrix", {1100, 1001});
    Writer writer = open({.write = {.buffer = 1 << 20}});
    writer.put_reduced(matrix, whole(matrix.shape), part_of(whole(matrix.shape), all_ranks()), std::plus<>());
    writer.close();
    expect_whole_file();
}

// Those that are at a checkpoint wait for all ranks, while others wait for them in a group's call.
TEST_P(ReducedPuts, NoMixOfGroupsPlansAndCheckpointsHangs) {
    for (std::size_t seed = 0; seed < cases(12); ++seed) {
        SCOPED_TRACE(seed);
        Dice dice(seed + 100 * path.size());
        const std::array<Subgroup, 3> groups{Subgroup(rank() / 2), Subgroup((rank() + 1) / 3),
                                             Subgroup(rank())};
        std::vector<std::pair<Box, const Subgroup*>> own;
        std::vector<Box> planned;
        const std::size_t non_planner = dice.between(0, 2 * ranks());
        for (const Box& row : rows) {
            const Subgroup& group = groups.at(dice.between(0, 2));
            if (std::ranges::count(group.members, dice.between(0, ranks() - 1)) > 0) {
                own.emplace_back(row, &group);
                planned.push_back(row);
            }
        }
        Writer writer =
            open({.sync = {.mode = static_cast<SyncMode>(seed % 6 % 4 % 3), .checkpoints = 1 + seed % 7}});
        planned.resize(rank() == non_planner ? planned.size() / 2 : planned.size());
        writer.plan(matrix, planned);
        for (const auto& [row, group] : own) {
            put_sum(writer, row, *group);
        }
        EXPECT_TRUE(writer.close().complete);
        expect_whole_file();
    }
}

TEST_P(ReducedPuts, ResumeGivesEveryMemberTheSameBlocks) {
    crash_after([&](Writer& writer) {
        writer.put_reduced(matrix, rows[3], values_of<double>(matrix.shape, rows[3]), Max());
        put(writer, matrix, {{7, 0}, {1, 4}});
        writer.checkpoint();
    });
    const Subgroup all(0);
    Writer writer = resume();
    const std::vector<Box> lacking = writer.plan(matrix, rows);
    EXPECT_EQ(lacking.size(), rows.size() - 1);
    for (const Box& row : lacking) {
        put_sum(writer, row, all);
    }
    barrier();
    EXPECT_EQ(Reader(MPI_COMM_SELF, path).written_fraction(matrix), 1.0);  // The last puts made a checkpoint.
    barrier();
    EXPECT_EQ(writer.close().overlap_count, 0);
    expect_whole_file();
}

TEST_P(ReducedPuts, PartsMayBeOnADevice) {
    Gpu gpu;
    if (const std::string absence = gpu.absence(); !absence.empty()) {
        GTEST_SKIP() << "no GPU: " << absence;
    }
    const Box all = whole(matrix.shape);
    Writer writer = open();
    writer.put_reduced(matrix, all, on_device(gpu.upload(part_of(all, all_ranks())), all.cells()),
                       std::plus<>());
    writer.close();
    expect_whole_file();
}

TEST_P(ReducedPuts, AFaultOfOneMemberThrowsOnAllAndLeavesTheWriterUsable) {
    const std::string last = "rank " + std::to_string(ranks() - 1);
    const std::vector<double> ten(10);
    Writer writer = open();
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {last, "outside"}, [&] {
        writer.put_reduced(matrix, is_last_rank() ? Box{{24, 0}, {1, 10}} : rows[0], ten, Max());
    }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"communicator"},
                       [&] { writer.put_reduced(matrix, rows[0], ten, Max(), MPI_COMM_NULL); }));
    if (ranks() > 1) {
        EXPECT_TRUE(throws(ErrorCode::usage, {last, "[1:2, 0:10]", "[0:1, 0:10]"},
                           [&] { writer.put_reduced(matrix, rows[is_last_rank() ? 1 : 0], ten, Max()); }));
        const auto fails = [](double /*left*/, double /*right*/) -> double { throw std::range_error("no"); };
        EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"the operation failed: no"},
                           [&] { writer.put_reduced(matrix, rows[0], ten, fails); }));
    }
    writer.checkpoint();
    EXPECT_FALSE(writer.is_written(matrix, rows[0]));
    put_sum(writer, whole(matrix.shape), Subgroup(0));
    writer.close();
    expect_whole_file();
}

TEST_P(ReducedPuts, AMemberThatNeverComesIsAnErrorAndNoHang) {
    if (ranks() == 1) {
        GTEST_SKIP() << "needs two ranks";
    }
    const Subgroup all(0);
    Writer writer = open();
    put_sum(writer, rows[0], all);
    EXPECT_TRUE(
        throws(ErrorCode::usage, {"called put_reduced while another called checkpoint or close"}, [&] {
            if (!is_last_rank()) {
                put_sum(writer, rows[1], all);
            }
            writer.close();
        }));
    EXPECT_EQ(read().written(matrix, whole(matrix.shape)), std::vector<Box>{rows[0]});

    Writer alone(MPI_COMM_SELF, folder + "/" + std::to_string(rank()) + ".nc", schema);
    EXPECT_TRUE(
        throws(ErrorCode::invalid_argument, {"not among the file's"}, [&] { put_sum(alone, rows[0], all); }));
}

}  // namespace
}  // namespace slabio::test
