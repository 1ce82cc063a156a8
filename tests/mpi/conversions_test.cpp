// Values that are converted as they are put.
#include <cmath>
#include <limits>

#include "mpi/fixture.hpp"

namespace slabio::test {
namespace {

class Conversions : public FileTest {
protected:
    static constexpr double nan = std::numeric_limits<double>::quiet_NaN();

    Variable<short> packed(const std::string& name, std::size_t length) {
        auto variable = define<short>(name, {length}, {.fill_value = -32768});
        schema.attribute(variable, "scale_factor", 0.5);
        schema.attribute(variable, "add_offset", 100.0);
        return variable;
    }
};

INSTANTIATE_TEST_SUITE_P(Formats, Conversions, all_formats(), format_name);

TEST_P(Conversions, DoublesBecomeFloatsFromAnyViewAndByAnyCall) {
    const Shape shape{1200, 1000};
    const auto stored = define<float>("t", shape);
    const auto waves = define<std::complex<float>>("waves", {3000});
    Writer writer = open();
    const auto t = writer.variable_as<double>("t");
    const auto values_in = [&](const Box& box) { return values_of<double>(shape, box); };
    Batch batch;
    const std::vector<double> all = values_in(whole(shape));
    if (rank() == 0) {
        writer.put(t, {{0, 0}, {700, 1000}}, values_in({{0, 0}, {700, 1000}}));
        writer.put(t, {{700, 0}, {300, 600}}, strided(&all[700'000], {300, 600}, {1000, 1}));
        Span<double> span = writer.span(t, {{700, 600}, {300, 400}});
        std::ranges::copy(values_in({{700, 600}, {300, 400}}), span.begin());
        writer.put(std::move(span));
        writer.put(writer.variable_as<std::complex<double>>("waves"), whole(waves.shape),
                   values_of<std::complex<double>>(waves.shape, whole(waves.shape)));
    }
    std::vector<std::int64_t> cells{IndexMap::hole};
    std::vector<double> scattered{1e300};
    for (std::size_t cell = 1'100'000 - 1 - rank(); cell >= 1'000'000; cell -= ranks()) {
        cells.push_back(static_cast<std::int64_t>(cell));
        scattered.push_back(all[cell]);
    }
    batch.add(t, IndexMap(cells), scattered);
    writer.put_all(batch);
    const Box rest{{1100, 0}, {100, 1000}};
    writer.put_reduced(t, rest, rank() == 0 ? values_in(rest) : std::vector<double>(rest.cells()),
                       std::plus<>());
    writer.checkpoint();
    EXPECT_EQ(writer.read(t, {{650, 550}, {100, 100}}), values_in({{650, 550}, {100, 100}}));
    EXPECT_TRUE(writer.close().complete);
    EXPECT_TRUE(is_stored(stored) && is_stored(waves));
    EXPECT_EQ(read().stats(stored).real, (Range{1.0, 1'000'003.0, 1'200'000, 0}));
    EXPECT_TRUE(verify(MPI_COMM_WORLD, path).flaws.empty());
}

TEST_P(Conversions, PackingRoundsAndANanBecomesTheFillValue) {
    const auto stored = packed("p", 6);
    const auto bytes = define<signed char>("bytes", {2});
    schema.attribute(bytes, "_Unsigned", "true");
    Writer writer = open({.stats = {.actual_range = true}});
    const auto p = writer.variable_as<double>("p");
    if (rank() == 0) {
        writer.put(p, whole(p.shape), std::vector{100.0, 100.74, 99.24, nan, 16483.5, -16283.5});
        const std::vector<double> back = writer.read(p, {{1}, {3}});
        EXPECT_TRUE(back[0] == 100.5 && back[1] == 99 && std::isnan(back[2]));
        writer.put(writer.variable_as<int>("bytes"), whole(bytes.shape), std::vector{1, 200});
    }
    writer.close();
    EXPECT_EQ(stock(stored), (std::vector<short>{0, 1, -2, -32768, 32767, -32767}));
    EXPECT_EQ(stock(bytes), (std::vector<signed char>{1, -56}));
    EXPECT_EQ(stock_attribute(path, "p", "actual_range"), (std::vector{-16283.5, 16483.5}));
}

TEST_P(Conversions, OnlyTheStoredTypePassesUnscaledInBothDirections) {
    const auto stored = packed("p", 5);
    schema.attribute(stored, "missing_value", -9);
    const auto floats = define<float>("floats", {2});
    schema.attribute(floats, "scale_factor", 4.0F);
    const auto bytes = define<signed char>("bytes", {2});
    schema.attribute(bytes, "_Unsigned", "true");
    schema.attribute(bytes, "add_offset", 1000);
    const auto expect_unpacked = [&](auto&& file) {
        EXPECT_EQ(file.read(file.template variable_as<int>("p"), {{0}, {2}}), (std::vector{20, 20}));
        const auto p = file.read(file.template variable_as<float>("p"), whole(stored.shape));
        EXPECT_TRUE(p[0] == 20 && p[1] == 20 && p[2] == 110.5 && std::isnan(p[3]) && std::isnan(p[4]));
        EXPECT_EQ(file.read(file.template variable_as<short>("p"), {{2}, {2}}), (std::vector<short>{21, -9}));
        EXPECT_EQ(file.read(file.template variable_as<double>("floats"), {{0}, {2}}),
                  (std::vector{20.0, 80.0}));
        EXPECT_EQ(file.read(file.template variable_as<int>("bytes"), {{0}, {2}}), (std::vector{1200, 1201}));
        for (const std::size_t cell : {2U, 3U}) {
            EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"int32", "is masked, or no whole number"}, [&] {
                return file.read(file.template variable_as<int>("p"), {{cell}, {1}});
            }));
        }
    };
    Writer writer = open();
    on_root([&] {
        writer.put(writer.variable_as<int>("p"), {{0}, {1}}, std::vector{20});
        writer.put(writer.variable_as<double>("p"), {{1}, {1}}, std::vector{20.0});
        writer.put(writer.variable_as<short>("p"), {{2}, {3}}, std::vector<short>{21, -9, -32768});
        writer.put(writer.variable_as<double>("floats"), {{0}, {1}}, std::vector{20.0});
        writer.put(floats, {{1}, {1}}, std::vector{20.0F});
        writer.put(writer.variable_as<int>("bytes"), {{0}, {1}}, std::vector{1200});
        writer.put(writer.variable_as<unsigned char>("bytes"), {{1}, {1}}, std::vector<unsigned char>{201});
    });
    writer.checkpoint();
    expect_unpacked(writer);
    writer.close();
    EXPECT_EQ(stock(stored), (std::vector<short>{-160, -160, 21, -9, -32768}));
    EXPECT_EQ(stock(floats), (std::vector{5.0F, 20.0F}));
    EXPECT_EQ(stock(bytes), (std::vector<signed char>{-56, -55}));
    expect_unpacked(read());

    const Reader reader = read();
    std::vector<int> values(2);
    Batch batch;
    batch.add(reader.variable_as<int>("p"), {{is_last_rank() ? 1 : 0}, {2}}, values);
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"no whole number"}, [&] { reader.get_all(batch); }));
}

TEST_P(Conversions, OnlyANanEndsUpMaskedAndItAlwaysDoes) {
    const auto gappy = define<short>("gappy", {2});
    schema.attribute(gappy, "missing_value", -999);
    const auto bytes = define<signed char>("bytes", {2});
    schema.attribute(bytes, "_Unsigned", "true");
    Writer writer = open();
    const auto put_two = [&](const char* name, double first, double second) {
        writer.put(writer.variable_as<double>(name), {{0}, {2}}, std::vector{first, second});
    };
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"-998.7", "missing_value"},
                       [&] { put_two("gappy", 1, -998.7); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"NaN", "needs a fill value"},
                       [&] { put_two("bytes", 1, nan); }));
    on_root([&] {
        put_two("gappy", -999, nan);
        put_two("bytes", 129, 255);
    });
    writer.close();
    EXPECT_EQ(stock(gappy), (std::vector<short>{-999, -999}));
    EXPECT_EQ(read().read(read().variable_as<double>("bytes")), (std::vector{129.0, 255.0}));
}

TEST_P(Conversions, AValueOutOfRangeIsNamedAndNothingIsStored) {
    const auto stored = packed("p", 5000);
    schema.variable<float>("f");
    schema.variable<unsigned>("u");
    schema.variable<std::int64_t>("long");
    Writer writer = open();
    const auto p = writer.variable_as<double>("p");
    std::vector<double> values(5000, 100);
    for (const double bad : {16484.0, -16284.0, HUGE_VAL}) {
        values[4321] = bad;
        EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"\"p\"", "number 4321", "int16", "scale_factor 0.5"},
                           [&] { writer.put(p, whole(p.shape), values); }));
    }
    Batch batch;
    batch.add(p, {{0}, {is_last_rank() ? 5000 : 1}}, std::span(values).first(is_last_rank() ? 5000 : 1));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"4321"}, [&] { writer.put_all(batch); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"1e+300", "float32"},
                       [&] { writer.put(writer.variable_as<double>("f"), 1e300); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"-1", "uint32"},
                       [&] { writer.put(writer.variable_as<int>("u"), -1); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"int64"},
                       [&] { writer.put(writer.variable_as<double>("long"), 0x1p63); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"float32", "char"},
                       [&] { return writer.variable_as<char>("f"); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"float32", "float64"},
                       [&] { return writer.variable<double>("f"); }));
    writer.close();
    EXPECT_EQ(read().written_fraction(stored), 0);
}

}  // namespace
}  // namespace slabio::test
