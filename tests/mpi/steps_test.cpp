// The unlimited dimension.
#include "mpi/fixture.hpp"

namespace slabio::test {
namespace {

class Steps : public FileTest {
protected:
    /// Adds steps up to `count`, whose values are the test values with `salt`.
    void write_steps(Writer& writer, std::size_t count, std::size_t salt = 0, bool alone = false) const {
        while (writer.steps() < count) {
            const std::size_t step = writer.next_step();
            const std::vector<Box> rows = rows_of({6, 5});
            for (const Box& row : alone ? rows : own_share(rows)) {
                writer.put(wave, row,
                           values_of<Wave>({count, 6, 5}, {{step, row.start[0], 0}, {1, 1, 5}}, salt));
            }
            if (rank() == 0) {
                writer.put(clock, value_at<double>(step, salt));
            }
        }
    }

    template <class T>
    static Variable<T> with_steps(Variable<T> variable, std::size_t steps) {
        variable.shape[0] = steps;
        return variable;
    }

    using Wave = std::complex<float>;
    Dimension time = schema.unlimited_dimension("time");
    Variable<double> clock = schema.variable<double>("time", {time});
    Variable<Wave> wave =
        schema.variable<Wave>("wave", {time, schema.dimension("y", 6), schema.dimension("x", 5)});
};

INSTANTIATE_TEST_SUITE_P(Formats, Steps, all_formats(), format_name);

TEST_P(Steps, AreAppendedToAClosedFileAndReadBack) {
    const auto fixed = define<short>("fixed", {3});
    for (const std::size_t count : {0U, 2U, 2U, 5U}) {
        Writer writer = resume({.stats = {.actual_range = true}});
        write_steps(writer, count);
        plan_and_put(writer, fixed, own_share({whole(fixed.shape)}));
        EXPECT_TRUE(writer.close().complete);
        EXPECT_EQ(writer.steps(), count);
        EXPECT_EQ(read().info().steps, count);
        EXPECT_TRUE(is_stored(with_steps(wave, count)) && is_stored(with_steps(clock, count)) &&
                    is_stored(fixed));
    }
    const Reader reader = read();
    const Shape shape{5, 6, 5};
    EXPECT_EQ(reader.variable<Wave>("wave").shape, shape);
    EXPECT_EQ(reader.chunks(wave), is_cdf5() ? Shape() : Shape(1, 6, 5));
    EXPECT_EQ(reader.read(wave), values_of<Wave>(shape, whole(shape)));
    EXPECT_EQ(reader.read(wave, at_step(3, {{1, 1}, {2, 2}})),
              values_of<Wave>(shape, {{3, 1, 1}, {1, 2, 2}}));
    EXPECT_EQ(stock_attribute(path, "time", "actual_range"), (std::vector<double>{1, 5}));
    double now = 0;
    Batch batch;
    batch.add(clock, now);
    reader.get_all(batch, 2);
    EXPECT_EQ(now, 3);
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"at_step"}, [&] { reader.get_all(batch); }));
    EXPECT_TRUE(
        throws(ErrorCode::invalid_argument, {"step 5", "its 5 steps"}, [&] { reader.get_all(batch, 5); }));
}

// Trap: NetCDF-4 fails on that rank, and closes with success.
TEST_P(Steps, PutBeyondTheLastIsAClearError) {
    Writer writer = open();
    const auto refused = [&](std::string_view why, const std::function<void()>& call) {
        return throws(ErrorCode::invalid_argument, {why, "next_step"}, call);
    };
    EXPECT_TRUE(refused("no step yet", [&] { writer.put(clock, 1); }));
    write_steps(writer, 2);
    const std::vector<double> two(2);
    EXPECT_TRUE(refused("step 2 of \"time\" lies beyond its 2 steps", [&] {
        writer.put(clock, {{1}, {2}}, two);
    }));
    EXPECT_TRUE(refused("step 7", [&] { writer.plan(clock, {{{7}, {1}}}); }));
    writer.put(clock, {{2}, {0}}, std::span<double>());
    write_steps(writer, 3);
    EXPECT_TRUE(writer.close().complete);
    EXPECT_TRUE(is_stored(with_steps(wave, 3)) && is_stored(with_steps(clock, 3)));
}

// Trap: in NetCDF-4 a put of nothing does not extend the variable.
TEST_P(Steps, OneThatNobodyWritesExistsAndReadsAsMissing) {
    for (const Fill fill : {Fill::none, Fill::unwritten, Fill::first}) {
        const Settings settings{.file = {.fill = fill}};
        Writer writer = open(settings);
        write_steps(writer, 1);
        writer.close();
        writer = resume(settings);
        writer.next_step();
        writer.put_all({});
        writer.next_step();
        EXPECT_FALSE(writer.close().complete);

        const double unwritten = fill == Fill::none ? 0 : 9.969209968386869e36;
        EXPECT_EQ(stock(with_steps(clock, 3)), (std::vector{1.0, unwritten, unwritten}));
        std::vector<Wave> expected = values_of<Wave>({1, 6, 5}, whole({1, 6, 5}));
        expected.resize(90, {static_cast<float>(unwritten), static_cast<float>(unwritten)});
        EXPECT_EQ(stock(with_steps(wave, 3)), expected);
        const Reader reader = read();
        EXPECT_EQ(std::pair(reader.info().steps, reader.written_fraction(wave)),
                  std::pair(std::size_t{3}, 1.0 / 3));
        EXPECT_TRUE(throws(ErrorCode::missing_data, {"[2:3]", "not written"}, [&] {
            return reader.read(clock, {{2}, {1}});
        }));
        barrier();
    }
}

TEST_P(Steps, RewindRevokesLaterOnesAndCloseCutsThemOff) {
    Writer writer = open();
    write_steps(writer, 2);
    write_steps(writer, 5, 9);
    writer.close();

    writer = resume();
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"step 6", "only 5"}, [&] { writer.rewind_to_step(6); }));
    EXPECT_TRUE(ranks() == 1 ||
                throws(ErrorCode::usage, {"while rank 0"}, [&] { writer.rewind_to_step(rank()); }));
    writer.rewind_to_step(2);
    write_steps(writer, 3);
    writer.checkpoint();
    EXPECT_EQ(read().read(clock), (std::vector<double>{1, 2, 3}));
    EXPECT_TRUE(writer.close().complete);
    EXPECT_EQ(stock_length(path, "time"), 3);
    EXPECT_TRUE(is_stored(with_steps(wave, 3)));
    {
        const Reader reader = read();
        EXPECT_EQ(reader.info().steps, 3);
        EXPECT_EQ(reader.read(clock), (std::vector<double>{1, 2, 3}));
        EXPECT_EQ(reader.stats(clock).real, (Range{1.0, 3.0, 3, 0}));
    }
    barrier();
    writer = resume();
    EXPECT_EQ(writer.next_step(), 3);
    const std::vector<Box> step{{{0, 0}, {6, 5}}};
    EXPECT_EQ(writer.plan(wave, step), step);
    writer.rewind_to_step(3);
    write_steps(writer, 6);
    EXPECT_TRUE(writer.close().complete);
    EXPECT_TRUE(is_stored(with_steps(wave, 6)) && is_stored(with_steps(clock, 6)));
    EXPECT_EQ(read().stats(wave).quality, StatsQuality::exact);
}

TEST_P(Steps, RewindAlsoTakesBackPutsThatSpanManySteps) {
    schema = {};
    const auto series =
        schema.variable<int>("series", {schema.unlimited_dimension("time"), schema.dimension("x", 4)});
    schema.set_steps("time", 6);
    Writer writer = open();
    for (std::size_t first = rank(); first < 2; first += ranks()) {
        writer.put(series, Selection({0, first}, {6, 2}, {1, 2}), std::vector<int>(12, 1));
    }
    writer.rewind_to_step(2);
    writer.close();
    EXPECT_EQ(read().info().steps, 2);
    barrier();
    EXPECT_EQ(resume().steps(), 2);
}

TEST_P(Steps, KillKeepsTheFinishedOnesAndARewind) {
    crash_after([&](Writer& writer) { write_steps(writer, 4, 0, true); });
    EXPECT_EQ(read().read(clock, {{0}, {3}}),
              (std::vector<double>{1, 2, 3}));  // The last may not be saved yet.
    crash_after([&](Writer& writer) { writer.rewind_to_step(1); }, Mode::resume,
                {.sync = {.mode = SyncMode::off}});
    EXPECT_EQ(read().read(clock), std::vector{1.0});
    Writer writer = resume();
    EXPECT_EQ(writer.steps(), 1);
    write_steps(writer, 5);
    EXPECT_TRUE(writer.close().complete);
    EXPECT_TRUE(is_stored(with_steps(wave, 5)));
}

// Trap: HDF5's ranks fall out of step once their metadata caches have dropped different things.
TEST_P(Steps, ManyVariablesGoOnBeyondWhatTheMetadataCacheHolds) {
    if (ranks() != 2 || !path.ends_with(".nc")) {
        GTEST_SKIP() << "once is enough";
    }
    constexpr std::size_t count = 70;
    schema = {};
    const std::vector dimensions{schema.unlimited_dimension("time"), schema.dimension("y", 1),
                                 schema.dimension("x", 1)};
    std::vector<Variable<int>> variables;
    while (variables.size() < 400) {
        variables.push_back(
            schema.variable<int>(std::to_string(variables.size()).insert(0, 1, 'v'), dimensions));
    }
    Writer writer = open();
    while (writer.steps() < count) {
        const std::size_t step = writer.next_step();
        for (std::size_t i = (rank() + step) % 2; i < variables.size(); i += 2) {
            put(writer, with_steps(variables[i], count), {{step, 0, 0}, {1, 1, 1}});
        }
    }
    EXPECT_TRUE(writer.close().complete);
    EXPECT_TRUE(is_stored(with_steps(variables.back(), count)));
}

TEST_P(Steps, NewFileMayStartWithSomeAndFixedOnesAreNotResumedAsSteps) {
    schema.set_steps("time", 3);
    Writer writer = open();
    plan_and_put(writer, with_steps(clock, 3), own_share({{{0}, {2}}, {{2}, {1}}}));
    EXPECT_EQ(writer.steps(), 3);
    writer.close();
    EXPECT_TRUE(is_stored(with_steps(clock, 3)));

    schema = {};
    schema.variable<int>("v", {schema.dimension("time", 3)});
    writer = open();
    EXPECT_TRUE(throws(ErrorCode::usage, {"no unlimited dimension"}, [&] { writer.next_step(); }));
    writer.close();
    schema.set_steps("time", 3);
    EXPECT_TRUE(throws(ErrorCode::schema_mismatch, {"\"time\"", "unlimited"}, [&] { return resume(); }));
}

}  // namespace
}  // namespace slabio::test
