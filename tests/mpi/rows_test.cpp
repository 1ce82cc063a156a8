// Growing dimensions, many steps at once, and long series.
#include "mpi/fixture.hpp"

namespace slabio::test {
namespace {

class Rows : public FileTest {
protected:
    void define_particles() {
        particle = schema.growing_dimension("particle");
        mass = schema.variable<double>("mass", {particle});
        place =
            schema.variable<float>("place", {particle, schema.dimension("xyz", 3)}, {.chunks = Shape(7, 3)});
    }

    void add(Writer& writer, std::size_t mine) const {
        const std::size_t first = writer.append(particle, mine);
        const std::size_t all = writer.length(particle);
        writer.put(mass, {{first}, {mine}}, values_of<double>({all}, {{first}, {mine}}));
        writer.put(place, {{first, 0}, {mine, 3}}, values_of<float>({all, 3}, {{first, 0}, {mine, 3}}));
    }

    Dimension particle;
    Variable<double> mass;
    Variable<float> place;
};

INSTANTIATE_TEST_SUITE_P(Formats, Rows, all_formats(), format_name);

TEST_P(Rows, AfterAKillAreThoseOfTheLastCheckpoint) {
    define_particles();
    if (is_cdf5()) {
        EXPECT_TRUE(throws(ErrorCode::unsupported, {"CDF-5", "growing dimension \"particle\""},
                           [&] { return open(); }));
        return;
    }
    for (const Codec codec : {Codec::none, Codec::deflate}) {
        // The last append replaces a compressed chunk that was checkpointed.
        crash_after(
            [&](Writer& writer) {
                add(writer, 10);
                writer.checkpoint();
                add(writer, 20);
                add(writer, 5);
            },
            Mode::create, {.compression = {.codec = codec}});
        EXPECT_EQ(read().read(mass), values_of<double>({10}, {{0}, {10}}));
        barrier();
        crash_after(
            [&](Writer& writer) {
                add(writer, 2);
                writer.checkpoint();
            },
            Mode::resume);
        EXPECT_EQ(read().schema().find_dimension("particle")->length, 12);
        barrier();
        Writer writer = resume();
        EXPECT_EQ(writer.length(particle), 12);
        add(writer, 30);
        EXPECT_TRUE(writer.close().complete);
        EXPECT_TRUE(is_stored(read().variable<float>("place")));
    }
}

TEST_P(Rows, BadAppendsAreRefusedOnAllRanks) {
    const auto time = schema.unlimited_dimension("time");
    const auto x = schema.dimension("x", 3);
    if (!is_cdf5()) {
        define_particles();
        EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"growing dimension", "first"}, [&] {
            schema.variable<int>("v", {x, particle});
        }));
    }
    Writer writer = open();
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"fixed length"}, [&] { writer.append(x, 1); }));
    EXPECT_TRUE(
        throws(ErrorCode::invalid_argument, {"-2"}, [&] { writer.append(time, is_last_rank() ? -2 : 1); }));
    EXPECT_TRUE(
        throws(ErrorCode::invalid_argument, {"limits"}, [&] { writer.append(time, std::size_t{1} << 40U); }));
    if (!is_cdf5()) {
        EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"0 rows", "append()"}, [&] {
            writer.put(mass, {{0}, {1}}, std::vector{1.0});
        }));
        EXPECT_TRUE(ranks() == 1 || throws(ErrorCode::usage, {"\"time\"", "\"particle\""},
                                           [&] { writer.append(rank() == 0 ? time : particle, 1); }));
    }
    EXPECT_EQ(writer.steps(), 0);
    EXPECT_TRUE(writer.close().complete);
}

TEST_P(Rows, ManyStepsComeAtOnce) {
    const auto time = schema.unlimited_dimension("time");
    const auto clock = schema.variable<double>("time", {time});
    Writer writer = open();
    for (const std::size_t mine : {40U, 0U, 700U}) {
        const std::size_t first = writer.append(time, mine);
        writer.put(clock, {{first}, {mine}}, values_of<double>({writer.steps()}, {{first}, {mine}}));
    }
    EXPECT_EQ(writer.steps(), 740 * ranks());
    EXPECT_TRUE(writer.close().complete);
    EXPECT_TRUE(is_stored(read().variable<double>("time")));
}

TEST_P(Rows, ALongSeriesHasFewRecordsAndExactStatisticsForEachStep) {
    const auto time = schema.unlimited_dimension("time");
    const auto pair = schema.variable<double>("pair", {time, schema.dimension("two", 2)});
    for (const std::size_t steps : {300U, 600U}) {
        Writer writer = resume({.sync = {.min_interval = 100}});
        writer.rewind_to_step(std::min<std::size_t>(writer.steps(), 290));
        while (writer.steps() < steps) {
            const std::size_t step = writer.next_step();
            for (const Box& box : own_share({{{step, 0}, {1, 1}}, {{step, 1}, {1, 1}}})) {
                writer.put(pair, box, values_of<double>({steps, 2}, box));
            }
        }
        EXPECT_TRUE(writer.close().complete);
    }
    const Reader reader = read();
    EXPECT_EQ(reader.block_stats(pair).size(), 1);
    EXPECT_EQ(reader.stats(pair).real, (Range{1.0, 1200.0, 1200, 0}));
    EXPECT_EQ(reader.stats(pair, 17).quality, StatsQuality::exact);
    EXPECT_EQ(reader.stats(pair, 17).real, (Range{35.0, 36.0, 2, 0}));
    EXPECT_EQ(verify(MPI_COMM_WORLD, path).checked_cells, 1200);
    EXPECT_TRUE(is_stored(reader.variable<double>("pair")));
    EXPECT_LT(std::filesystem::file_size(path), 48 << 10);
}

}  // namespace
}  // namespace slabio::test
