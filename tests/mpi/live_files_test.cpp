// A file while its job runs.
#include <malloc.h>

#include <filesystem>

#include "mpi/fixture.hpp"
#include "support/disk.hpp"

namespace slabio::test {
namespace {

class LiveFiles : public FileTest {
protected:
    static constexpr std::size_t width = 64;

    static std::vector<float> values_of_steps(std::size_t first, std::size_t count, std::size_t salt = 0) {
        return values_of<float>({first + count, width}, {{first, 0}, {count, width}}, salt);
    }
    static Box steps(std::size_t first, std::size_t count) { return {{first, 0}, {count, width}}; }

    void add_steps(Writer& writer, std::size_t count, std::size_t salt = 0) const {
        for (std::size_t i = 0; i < count; ++i) {
            if (const std::size_t step = writer.next_step(); step % ranks() == rank()) {
                writer.put(series, steps(step, 1), values_of_steps(step, 1, salt));
            }
        }
        writer.checkpoint();
    }

    [[nodiscard]] std::vector<Settings> ways() const {
        std::vector<Settings> ways{{.sync = {.background = Background::on}}};
        ways.insert(ways.end(), is_cdf5() ? 0 : 1, {.compression = {.codec = Codec::deflate}});
        return ways;
    }

    const HookedDisk quick_disk{[](const DiskCall& call, const MakeCall& make) {
        return call.kind == DiskCall::Kind::sync ? 0 : make();
    }};
    Variable<float> series =
        schema.variable<float>("series", {schema.unlimited_dimension("time"), schema.dimension("x", width)},
                               {.chunks = Shape{1, width}});
};

INSTANTIATE_TEST_SUITE_P(Formats, LiveFiles, all_formats(), format_name);

// Trap: HDF5 splits an index of chunks under the reader, which then finds zeros.
TEST_P(LiveFiles, ReaderKeepsItsStepsWhileMoreAreAddedAndCatchesUpWhenAsked) {
    for (const Settings& settings : ways()) {
        Writer writer = open(settings);
        add_steps(writer, 120);
        Reader reader = read();
        EXPECT_EQ(reader.read(series, steps(0, 1)), values_of_steps(0, 1));
        add_steps(writer, 10);
        EXPECT_EQ(reader.info().steps, 120);
        EXPECT_EQ(reader.read(series), values_of_steps(0, 120));

        reader.refresh();
        EXPECT_EQ(std::pair(reader.info().steps, reader.info().state),
                  std::pair(std::size_t{130}, FileState::open));
        add_steps(writer, 70);
        writer.close();
        EXPECT_EQ(reader.read(series), values_of_steps(0, 130));
        reader.refresh();
        EXPECT_EQ(reader.info().state, FileState::complete);
        EXPECT_EQ(reader.read(series), values_of_steps(0, 200));
        EXPECT_EQ(reader.stats(series).real.count, 200 * width);
        barrier();
    }
}

TEST_P(LiveFiles, ReaderGetsTheOldValuesOfCellsUntilTheNewOnesAreSaved) {
    const auto half = [](std::vector<float> values) {
        values.resize(width / 2);
        return values;
    };
    const Box first_half{{1, 0}, {1, width / 2}};
    Writer writer = open({.write = {.transport = Transport::mpiio}});
    add_steps(writer, 3);
    const Reader reader = read();
    on_root([&] { writer.put(series, first_half, half(values_of_steps(1, 1, 7))); });
    const std::vector<float> found = reader.read(series, first_half);
    EXPECT_TRUE(found == half(values_of_steps(1, 1)) || found == half(values_of_steps(1, 1, 7)));
    EXPECT_EQ(reader.read(series, steps(2, 1)), values_of_steps(2, 1));
    barrier();
    writer.checkpoint();
    EXPECT_EQ(reader.read(series, first_half), half(values_of_steps(1, 1, 7)));
}

TEST_P(LiveFiles, ReaderOutlastsACloseAndAResume) {
    for (const Settings& settings : ways()) {
        Writer writer = open(settings);
        add_steps(writer, 60);
        writer.close();
        Reader reader = read();
        writer = resume(settings);
        add_steps(writer, 80);
        EXPECT_EQ(reader.read(series), values_of_steps(0, 60));
        reader.refresh();
        EXPECT_EQ(reader.read(series), values_of_steps(0, 140));
        barrier();
    }
}

// Trap: the records of every earlier round pile up.
TEST_P(LiveFiles, NeitherMemoryNorJournalGrowsWithRecordsThatNoLongerCount) {
    const auto state = define<double>("state", {100, 250});
    const std::vector<Box> rows = own_share(rows_of(state.shape));
    Writer writer = open();
    std::size_t round = 0;
    const auto most_in = [&](std::size_t rounds) {
        std::pair<std::size_t, std::uintmax_t> most;
        for (; rounds > 0; --rounds) {
            ++round;
            for (const Box& row : rows) {
                put(writer, state, row, round);
            }
            writer.checkpoint();
            most = {std::max(most.first, mallinfo2().uordblks + mallinfo2().hblkhd),
                    std::max(most.second, std::filesystem::file_size(journal()))};
        }
        return most;
    };
    const auto [memory, journal_bytes] = most_in(250);
    const auto [later_memory, later_journal_bytes] = most_in(500);
    EXPECT_LT(later_memory, memory + 1'000'000);
    EXPECT_LT(later_journal_bytes, journal_bytes * 3 / 2);
    EXPECT_EQ(read().read(state), values_of<double>(state.shape, whole(state.shape), round));
    barrier();
    writer.close();
    EXPECT_EQ(read().stats(state).quality, StatsQuality::exact);
    EXPECT_TRUE(verify(MPI_COMM_WORLD, path).sound());
}

}  // namespace
}  // namespace slabio::test
