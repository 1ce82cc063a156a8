// What a file can hold, and that it comes back.
#include <sys/stat.h>

#include <cmath>
#include <filesystem>

#include "mpi/fixture.hpp"

namespace slabio::test {
namespace {

class Contents : public FileTest {
protected:
    /// A variable of each type, of `shape`.
    template <class... T>
    void round_trip(const Shape& shape) {
        const std::tuple variables{define<T>(std::string(to_string(type_of<T>)) + "_values", shape)...};
        const auto for_each = [&](auto visit) { (visit(std::get<Variable<T>>(variables)), ...); };
        Writer writer = open();
        for_each([&](auto& variable) {
            for (const Box& box : own_share(Dice(1).partition(shape, 9))) {
                put(writer, variable, box);
            }
        });
        EXPECT_TRUE(writer.close().complete);
        const Reader reader = read();
        for_each([&]<class U>(const Variable<U>& variable) {
            EXPECT_TRUE(is_stored(variable));
            const Box box = Dice(rank()).box_in(shape);
            EXPECT_EQ(reader.read(reader.variable<U>(variable.name), box), values_of<U>(shape, box));
        });
    }

    /// Rank 0 writes all of a variable.
    template <class T>
    void store(const Variable<T>& variable, const std::vector<T>& values, const Settings& settings = {}) {
        Writer writer = open(settings);
        if (rank() == 0) {
            writer.put(variable, whole(variable.shape), values);
        }
        writer.close();
    }
};

INSTANTIATE_TEST_SUITE_P(Formats, Contents, all_formats(), format_name);

TEST_P(Contents, EveryTypeComesBack) {
    round_trip<char, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
               std::int64_t, std::uint64_t, float, double, std::complex<float>, std::complex<double>>(
        {13, 7});
    EXPECT_EQ(files_in_folder(), std::vector{path});
}

TEST_P(Contents, ZeroToEightDimensionsComeBack) {
    for (Shape shape;; shape.push_back(2 + shape.size() % 2)) {
        schema = {};
        round_trip<float, std::complex<float>>(shape);
        if (shape.size() == 8) {
            break;
        }
    }
}

TEST_P(Contents, AttributesComeBackWithTheirTypes) {
    const auto variable = define<int>("v", {2});
    schema.attribute("title", "Si, 4×4×4");
    schema.attribute("empty", "");
    schema.attribute(variable, "big", UINT64_MAX);
    schema.attribute(variable, "list", {0.1F, 0.2F});
    schema.attribute(variable, "long", std::vector<double>(20'000, 0.1));
    store(variable, {1, 2});

    const Reader reader = read();
    const auto& global = reader.schema().groups()[0].attributes;
    const auto& own = reader.schema().variables()[0].attributes;
    ASSERT_EQ(std::pair(global.size(), own.size()), std::pair(2UL, 3UL));
    EXPECT_EQ(find_attribute(global, "title")->text(), "Si, 4×4×4");
    EXPECT_EQ(find_attribute(global, "empty")->text(), "");
    EXPECT_EQ(find_attribute(own, "big")->values<std::uint64_t>(), std::vector{UINT64_MAX});
    EXPECT_EQ(find_attribute(own, "list")->values<float>(), (std::vector{0.1F, 0.2F}));
    EXPECT_EQ(stock_attribute(path, "v", "long"), std::vector<double>(20'000, 0.1));
}

TEST_P(Contents, GroupsWorkWhereTheFormatHasThem) {
    const auto n = schema.dimension("n", 3);
    const auto variable = schema.variable<std::complex<double>>("a/b/v", {n, schema.dimension("a/n", 5)});
    schema.attribute(schema.group("empty"), "why", "for its attribute");
    if (is_cdf5()) {
        EXPECT_TRUE(throws(ErrorCode::unsupported, {"CDF-5", "group \"a/b\"", "group \"empty\""},
                           [&] { return open(); }));
        return;
    }
    store(variable, values_of<std::complex<double>>(variable.shape, whole(variable.shape)));
    EXPECT_TRUE(is_stored(variable));
    EXPECT_EQ(read().schema().find_variable("a/b/v")->dimensions, (std::vector<std::string>{"n", "a/n"}));
}

TEST_P(Contents, VariablesMayShareTheNameOfADimension) {
    const auto x = schema.dimension("x", 3);
    const auto station = schema.dimension("station", 2);
    const auto coordinate = schema.variable<double>("x", {x});
    const auto names = schema.variable<char>("station", {station, x});
    Writer writer = open();
    plan_and_put(writer, coordinate, own_share({whole(coordinate.shape)}));
    plan_and_put(writer, names, own_share(rows_of(names.shape)));
    writer.close();
    EXPECT_TRUE(is_stored(coordinate));
    EXPECT_TRUE(is_stored(names));
}

TEST_P(Contents, NothingAtAllIsAValidFile) {
    EXPECT_TRUE(open().close().complete);
    EXPECT_TRUE(resume().close().complete);
    const auto empty = define<float>("empty", {0, 3});
    EXPECT_TRUE(open().close().complete);
    EXPECT_TRUE(read().read(empty).empty());
}

TEST_P(Contents, ComplexAndRealTwinsReadAsEachOther) {
    const auto n = schema.dimension("n", 2);
    const auto complex = schema.variable<std::complex<float>>("c", {n});
    const auto real = schema.variable<float>("r", {n, schema.dimension("complex", 2)});
    Writer writer = open();
    if (rank() == 0) {
        writer.put(complex, whole(complex.shape), std::vector<std::complex<float>>{{1, 2}, {3, 4}});
        writer.put(real, whole(real.shape), std::array{5.F, 6.F, 7.F, 8.F});
    }
    writer.close();
    const Reader reader = read();
    EXPECT_EQ(reader.read(reader.variable<float>("c")), (std::vector{1.F, 2.F, 3.F, 4.F}));
    EXPECT_EQ(reader.read(reader.variable<float>("c"), {{0, 1}, {2, 1}}), (std::vector{2.F, 4.F}));
    EXPECT_EQ(reader.read(reader.variable<std::complex<float>>("r"), {{1}, {1}})[0], std::complex(7.F, 8.F));
    EXPECT_EQ(reader.stats(real).real, (Range{5.0, 8.0, 4, 0}));
    EXPECT_EQ(reader.stats(complex).imag, (Range{2.0, 4.0, 2, 0}));
}

TEST_P(Contents, ChunksFollowHintsAndSettings) {
    const auto hinted = define<double>("hinted", {8192, 128}, {.block = {64, 64}});
    const auto asked = define<double>("asked", {100, 100}, {.chunks = {10, 20}});
    const auto by_pattern = define<std::complex<float>>("BSE_K", {100, 100}, {.chunks = 5});
    open({.variables = {{"BSE_*", {{"chunking.size", "32"}}}}}).close();
    const Reader reader = read();
    EXPECT_EQ(reader.chunks(hinted), is_cdf5() ? Shape() : Shape(4096, 64));
    EXPECT_EQ(reader.chunks(asked), is_cdf5() ? Shape() : Shape(10, 20));
    EXPECT_EQ(reader.chunks(by_pattern), is_cdf5() ? Shape() : Shape(32, 32));
}

TEST_P(Contents, NamedRuleInTheSettingsAppliesToVariablesWithItsNumbers) {
    const Settings settings{.chunking = {.size = ChunkRule::bands_max_k}};
    const auto table = define<int>("table", {576, 5});
    EXPECT_TRUE(
        throws(ErrorCode::invalid_argument, {"bands_max_k", "k-grid"}, [&] { return open(settings); }));
    const auto kernel = define<float>("kernel", {576, 576}, {.transitions = {3, 3, {4, 4, 4}}});
    const Writer writer = open(settings);
    EXPECT_EQ(writer.chunks(kernel), is_cdf5() ? Shape() : Shape(36, 36));
    EXPECT_EQ(writer.chunks(table), Shape());
}

TEST_P(Contents, NothingIsPrefilled) {
    define<double>("v", {4096, 4096}, {.fill_value = -1});
    open({.file = {.fill = Fill::none}}).close();
    struct stat status {};
    stat(path.c_str(), &status);
    EXPECT_LT(status.st_blocks * 512, status.st_size / 20);
}

// Trap: switching filling off deletes the attribute.
TEST_P(Contents, FillValueIsStoredAndTakesThePlaceOfUnwrittenCells) {
    const auto filled = define<short>("filled", {4}, {.fill_value = -9});
    const auto complex = define<std::complex<float>>("complex_filled", {1}, {.fill_value = -9});
    const auto plain = define<short>("plain", {2});
    const auto write = [&](Fill fill) {
        barrier();
        Writer writer = open({.file = {.fill = fill}});
        if (is_last_rank()) {
            writer.put(filled, {{1}, {2}}, std::vector<short>{5, -9});
        }
        EXPECT_FALSE(writer.close().complete);
        EXPECT_EQ(stock_attribute(path, "filled", "_FillValue"), std::vector{-9.0});
        EXPECT_EQ(read().stats(filled).real, (Range{std::int64_t{5}, std::int64_t{5}, 1, 0}));
        return std::tuple(stock(filled), stock(complex)[0], stock(plain)[1]);
    };
    const std::vector<short> with_fill{-9, 5, -9, -9};
    const std::complex<float> complex_fill(-9, -9);
    EXPECT_EQ(write(Fill::automatic), std::tuple(with_fill, complex_fill, -32767));
    EXPECT_EQ(write(Fill::none), std::tuple(std::vector<short>{0, 5, -9, 0}, std::complex<float>(), 0));
    EXPECT_EQ(write(Fill::unwritten), std::tuple(with_fill, complex_fill, -32767));
    EXPECT_EQ(write(Fill::first), std::tuple(with_fill, complex_fill, -32767));
    EXPECT_TRUE(
        throws(ErrorCode::missing_data, {"\"filled\"", "[0:1]"}, [&] { return read().read(filled); }));
}

TEST_P(Contents, CellsOutsideTheTriangleCountNeitherAsMissingNorInStatistics) {
    const auto lower = define<float>("lower", {4, 4}, {.triangle = Triangle::lower});
    const auto upper = define<float>("upper", {2, 2}, {.triangle = Triangle::upper});
    Writer writer = open();
    if (is_last_rank()) {
        writer.put(lower, {{0, 0}, {2, 2}}, std::array{1.F, 100.F, 2.F, 3.F});
        writer.put(lower, {{2, 0}, {2, 4}}, std::array{4.F, 4.F, 4.F, std::nanf(""), 4.F, 4.F, 4.F, 5.F});
        writer.put(upper, {{0, 0}, {2, 1}}, std::array{1.F, -100.F});
    }
    EXPECT_TRUE(writer.plan(lower, {whole(lower.shape)}).empty());
    writer.close();
    const Reader reader = read();
    EXPECT_EQ(reader.written_fraction(lower), 1);
    EXPECT_EQ(reader.written_fraction(upper), 1.0 / 3);
    EXPECT_EQ(reader.stats(lower).real, (Range{1.0, 5.0, 10, 0}));
    EXPECT_EQ(reader.stats(upper).real, (Range{1.0, 1.0, 1, 0}));
    const float outside = 9.96921e36F;
    EXPECT_EQ(reader.read(lower, {{0, 0}, {1, 4}}), (std::vector{1.F, 100.F, outside, outside}));
}

// Trap: a range that depends on where a NaN is.
TEST_P(Contents, NansAndTheDefaultFillTakeNoPartInTheRange) {
    const float nan = std::nanf("");
    const auto variable = define<float>("v", {4});
    for (const auto& values :
         {std::vector{nan, 1.F, 2.F, 9.96921e36F}, std::vector{9.96921e36F, 1.F, 2.F, nan}}) {
        store(variable, values, {.stats = {.actual_range = true}});
        EXPECT_EQ(read().stats(variable).real, (Range{1.0, 2.0, 2, 1}));
        EXPECT_EQ(stock_attribute(path, "v", "actual_range"), (std::vector{1.0, 2.0}));
    }
    store(variable, std::vector(4, nan), {.stats = {.actual_range = true}});
    EXPECT_EQ(read().stats(variable).real, (Range{{}, {}, 0, 4}));
    EXPECT_TRUE(stock_attribute(path, "v", "actual_range").empty());
}

TEST_P(Contents, AbsentStatisticsSayWhy) {
    const auto variable = define<int>("v", {1});
    for (const auto& [level, why] :
         {std::pair(StatsLevel::off, "\"off\""), {StatsLevel::gpu_only, "\"gpu_only\""}}) {
        store(variable, {3}, {.stats = {.level = level, .actual_range = true}});
        const Statistics stats = read().stats(variable);
        EXPECT_EQ(stats.quality, StatsQuality::absent);
        EXPECT_NE(stats.reason.find(why), std::string::npos);
        EXPECT_TRUE(stock_attribute(path, "v", "actual_range").empty());
    }
}

TEST_P(Contents, ProgramsOwnRangeAttributeIsKept) {
    const auto variable = define<int>("v", {1});
    schema.attribute(variable, "actual_range", {0, 10});
    store(variable, {3}, {.stats = {.actual_range = true}});
    EXPECT_EQ(stock_attribute(path, "v", "actual_range"), (std::vector{0.0, 10.0}));
}

TEST_P(Contents, FormatSettingOutranksTheNameAndLinksAreWrittenThrough) {
    const auto variable = define<int>("v", {3});
    const std::string target = folder + "/run 2 é";
    on_root([&] { std::filesystem::create_symlink(target, path); });
    store(variable, {1, 2, 3}, {.file = {.format = is_cdf5() ? Format::hdf5 : Format::cdf5}});
    EXPECT_TRUE(std::filesystem::is_symlink(path));
    const Reader reader(MPI_COMM_WORLD, target);
    EXPECT_EQ(reader.info().format, is_cdf5() ? Format::hdf5 : Format::cdf5);
    EXPECT_EQ(reader.read(variable), (std::vector{1, 2, 3}));
}

}  // namespace
}  // namespace slabio::test
