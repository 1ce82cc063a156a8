// define and attribute, after opening and after a resume.
#include "mpi/fixture.hpp"

namespace slabio::test {
namespace {

class Definitions : public FileTest {
protected:
    static std::string text_in(const Reader& reader, const std::string& name) {
        const AttributeValue* value = find_attribute(reader.schema().groups()[0].attributes, name);
        return value != nullptr ? value->text() : "(absent)";
    }

    Variable<int> first = define<int>("first", {6, 4});
};

INSTANTIATE_TEST_SUITE_P(Formats, Definitions, all_formats(), format_name);

TEST_P(Definitions, LateVariablesHaveValuesStatisticsAndChecksums) {
    Writer writer = open({.stats = {.actual_range = true}});
    plan_and_put(writer, first, own_share(rows_of(first.shape)));
    const std::string group = is_cdf5() ? "" : "deep/er/";
    const auto waves = define<std::complex<double>>(group + "waves", {5, 3});
    const auto large = define<float>(group + "large", {700, 700});
    const auto coordinate = schema.variable<short>("first_1", {*schema.find_dimension("first_1")});
    schema.attribute(large, "units", "K");
    writer.define(schema);
    writer.define(schema);
    plan_and_put(writer, waves, own_share(rows_of(waves.shape)));
    plan_and_put(writer, large, own_share({{{0, 0}, {700, 300}}, {{0, 300}, {700, 400}}}));
    plan_and_put(writer, coordinate, own_share({whole(coordinate.shape)}));
    EXPECT_TRUE(writer.close().complete);

    EXPECT_TRUE(is_stored(first) && is_stored(waves) && is_stored(large) && is_stored(coordinate));
    EXPECT_EQ(stock_attribute(path, large.name, "actual_range"), (std::vector<double>{1, 700 * 700}));
    EXPECT_EQ(read().schema().find_variable(large.name)->dimensions,
              (std::vector{large.name + "_0", large.name + "_1"}));
    EXPECT_EQ(verify(MPI_COMM_WORLD, path).checked_cells, 24 + 15 + 700 * 700 + 4);
}

TEST_P(Definitions, ResumeTakesTheFirstSchemaOrTheLastButNoOther) {
    schema.attribute("history", "begun");
    const Schema original = schema;
    Writer writer = open();
    const auto late = define<double>("late", {3});
    schema.attribute(late, "units", "K");
    writer.define(schema);
    writer.attribute("history", "ended");
    writer.attribute(first, "note", 7);
    writer.define(schema);  // It still says "begun", which is no change.
    writer.close();
    EXPECT_EQ(text_in(read(), "history"), "ended");
    EXPECT_EQ(stock_attribute(path, "first", "note"), std::vector<double>{7});
    barrier();

    resume().close();
    Schema last = std::exchange(schema, original);
    writer = resume();
    writer.define(last);
    EXPECT_EQ(writer.schema().variables().size(), 2);
    plan_and_put(writer, writer.variable<double>("late"), own_share({whole(late.shape)}));
    writer.close();
    EXPECT_TRUE(is_stored(late));
    EXPECT_EQ(text_in(read(), "history"), "ended");
    barrier();

    define<double>("newer", {3});
    EXPECT_EQ(resume().schema().variables().size(), 3);
    schema = last;
    schema.attribute(late, "units", "C");
    EXPECT_TRUE(throws(ErrorCode::schema_mismatch, {"units", "\"K\"", "\"C\""}, [&] { return resume(); }));
}

TEST_P(Definitions, AKillKeepsThoseThatACheckpointCovered) {
    crash_after([&](Writer& writer) {
        Schema own = schema;
        const auto kept = own.variable<int>("kept", {own.dimension("k", 3)});
        writer.define(own);
        writer.attribute("history", std::string(5000, 'a'));
        put(writer, kept, whole(kept.shape), 1);
        put(writer, kept, whole(kept.shape));
        writer.checkpoint();
        const auto lost = own.variable<double>("lost", {own.dimension("l", 900)});
        writer.attribute("history", "short");
        writer.define(own);
        put(writer, lost, whole(lost.shape));
        put(writer, lost, whole(lost.shape));
    });
    {
        const Reader reader = read();
        EXPECT_EQ(reader.read(reader.variable<int>("kept")), (std::vector{1, 2, 3}));
        EXPECT_EQ(reader.schema().find_variable("lost"), nullptr);
        EXPECT_EQ(text_in(reader, "history"), std::string(5000, 'a'));
    }
    barrier();
    Writer writer = resume();
    const auto other = define<short>("other", {2, 2});
    writer.define(schema);
    plan_and_put(writer, other, own_share(rows_of(other.shape)));
    writer.close();
    EXPECT_TRUE(is_stored(other) && is_stored(read().variable<int>("kept")));
}

TEST_P(Definitions, ARefusalNamesItsCauseAndChangesNothing) {
    Writer writer = open();
    Schema other;
    other.variable<float>("first", {other.dimension("a", 6), other.dimension("b", 4)});
    EXPECT_TRUE(throws(ErrorCode::schema_mismatch, {"\"first\"", "int32 (6, 4)", "float32 (6, 4)"},
                       [&] { writer.define(other); }));
    if (ranks() > 1) {
        other = schema;
        other.variable<int>("mine", {other.dimension("n", 5 + rank())});
        EXPECT_TRUE(throws(ErrorCode::schema_mismatch, {"dimension \"n\" is 5 on rank 0, but 6 on rank 1"},
                           [&] { writer.define(other); }));
        EXPECT_TRUE(throws(ErrorCode::schema_mismatch, {"\"who\"", "rank 1"},
                           [&] { writer.attribute("who", rank()); }));
    }
    if (!path.ends_with(".h5")) {
        EXPECT_TRUE(throws(ErrorCode::unsupported, {"\"blank \""}, [&] { writer.attribute("blank ", 1); }));
    }
    EXPECT_TRUE(
        throws(ErrorCode::not_found, {"group \"no\""}, [&] { writer.attribute(Group{"no"}, "a", 1); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"reserved"}, [&] { writer.attribute("_slabio", 1); }));
    plan_and_put(writer, first, own_share(rows_of(first.shape)));
    EXPECT_TRUE(throws(ErrorCode::schema_mismatch, {"_FillValue"},
                       [&] { writer.attribute(first, "_FillValue", 3); }));
    EXPECT_TRUE(writer.close().complete);
    EXPECT_EQ(read().schema().variables().size(), 1);
    EXPECT_TRUE(is_stored(first));
}

TEST_P(Definitions, ASchemaThatWasNotPassedOnIsNoticed) {
    Writer writer = open();
    const auto late = schema.variable<int>("late");
    EXPECT_TRUE(throws(ErrorCode::not_found, {"\"late\"", "define()"}, [&] { writer.put(late, 1); }));
    testing::internal::CaptureStderr();
    writer.close();
    EXPECT_EQ(testing::internal::GetCapturedStderr().find("never passed to define()") != std::string::npos,
              rank() == 0);
}

TEST_P(Definitions, LateMasksOutdateStatisticsAndALateRangeIsTheProgramsOwn) {
    const auto second = define<int>("second", {4});
    Writer writer = open({.stats = {.actual_range = true}});
    plan_and_put(writer, first, own_share(rows_of(first.shape)));
    writer.attribute(first, "valid_max", 10);
    writer.attribute(second, "_FillValue", 4);
    writer.attribute(second, "actual_range", {-5, 5});
    plan_and_put(writer, second, own_share({whole(second.shape)}));
    for (const bool is_closed : {false, true}) {
        is_closed ? static_cast<void>(writer.close()) : writer.checkpoint();
        const Reader reader = read();
        EXPECT_EQ(reader.stats(first).quality, StatsQuality::absent);
        EXPECT_EQ(reader.stats(second).real, (Range{std::int64_t{1}, std::int64_t{3}, 3, 0}));
        barrier();
    }
    EXPECT_EQ(stock_attribute(path, "second", "actual_range"), (std::vector<double>{-5, 5}));
}

TEST_P(Definitions, StepsComeLateAndCdf5MovesThemToMakeRoom) {
    Writer writer = open({.file = {.header_room = 1024}});
    const auto time = schema.unlimited_dimension("time");
    const auto clock = schema.variable<double>("time", {time});
    writer.define(schema);
    writer.put(clock, static_cast<double>(writer.next_step()));
    Schema more = schema;
    const auto rain = more.variable<float>("rain", {time}, {.fill_value = -1, .masked = true});
    writer.define(more);
    writer.attribute("history", std::string(5000, 'x'));
    writer.put(clock, static_cast<double>(writer.next_step()));
    writer.put(rain, 2.5F);
    plan_and_put(writer, first, own_share(rows_of(first.shape)));
    EXPECT_TRUE(writer.close().complete);
    EXPECT_TRUE(is_stored(first));
    EXPECT_EQ(stock(read().variable<double>("time")), (std::vector{0.0, 1.0}));
    EXPECT_EQ(stock(read().variable<float>("rain")), (std::vector{-1.0F, 2.5F}));
    EXPECT_EQ(text_in(read(), "history"), std::string(5000, 'x'));
}

TEST_P(Definitions, AFileMayStartEmptyAndAppendAddsWhatItLacks) {
    Schema empty;
    Writer writer(MPI_COMM_WORLD, path, empty, {.mode = Mode::append});
    writer.attribute("history", "one");
    writer.close();
    schema.attribute("history", "two");
    writer = Writer(MPI_COMM_WORLD, path, schema, {.mode = Mode::append});
    plan_and_put(writer, first, own_share(rows_of(first.shape)));
    EXPECT_TRUE(writer.close().complete);
    EXPECT_TRUE(is_stored(first));
    EXPECT_EQ(text_in(read(), "history"), "two");
    barrier();
    empty.variable<int>("first");
    EXPECT_TRUE(throws(ErrorCode::schema_mismatch, {"cannot append", "\"first\""},
                       [&] { return Writer(MPI_COMM_WORLD, path, empty, {.mode = Mode::append}); }));
    EXPECT_EQ(files_in_folder(), std::vector{path});
}

}  // namespace
}  // namespace slabio::test
