#include <netcdf.h>

#include <bit>
#include <cstring>
#include <limits>
#include <numeric>

#include "mpi/fixture.hpp"

namespace slabio::test {
namespace {

constexpr const char* bits_attribute = "_QuantizeBitRoundNumberOfSignificantBits";

template <class T>
bool have_same_bits(const std::vector<T>& a, const std::vector<T>& b) {
    return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

/// Every kind of number, and then any bits.
template <class T>
std::vector<T> awkward_numbers(T fill, std::size_t count) {
    using Limits = std::numeric_limits<T>;
    std::vector<T> numbers{
        fill,          0,     -T{0},  Limits::infinity(),   -Limits::infinity(),       Limits::quiet_NaN(),
        Limits::max(), 1.25F, -1.75F, Limits::denorm_min(), std::nextafter(fill, T{0})};
    for (std::mt19937_64 dice(count); numbers.size() < count;) {
        const std::uint64_t bits = dice();
        std::memcpy(&numbers.emplace_back(), &bits, sizeof(T));
    }
    return numbers;
}

class Rounding : public FileTest {
protected:
    static Settings keeping(std::size_t bits) { return {.compression = {.significant_bits = bits}}; }

    /// What NetCDF-C stores of them.
    template <class T>
    [[nodiscard]] std::vector<T> as_netcdf_rounds(std::vector<T> numbers, std::size_t bits,
                                                  const T* fill = nullptr) const {
        const std::string name = folder + "/stock" + std::to_string(rank()) + ".nc";
        int file = 0;
        int dimension = 0;
        int variable = 0;
        nc_create(name.c_str(), NC_NETCDF4, &file);
        nc_def_dim(file, "n", numbers.size(), &dimension);
        nc_def_var(file, "v", sizeof(T) == 4 ? NC_FLOAT : NC_DOUBLE, 1, &dimension, &variable);
        if (fill != nullptr) {
            nc_def_var_fill(file, variable, NC_FILL, fill);
        }
        EXPECT_EQ(nc_def_var_quantize(file, variable, NC_QUANTIZE_BITROUND, static_cast<int>(bits)),
                  NC_NOERR);
        nc_put_var(file, variable, numbers.data());
        nc_close(file);
        stock_read(name, "v", numbers.data());
        std::filesystem::remove(name);
        return numbers;
    }

    template <class T>
    void expect_netcdfs_bits(std::size_t bits) {
        schema = Schema();
        const T fill = static_cast<T>(-999.9);
        const auto variable = define<T>("v", {5000}, {.fill_value = fill});
        const std::vector<T> numbers = awkward_numbers(fill, 5000);
        Writer writer = open(keeping(bits));
        on_root([&] { writer.put(variable, whole(variable.shape), numbers); });
        EXPECT_TRUE(writer.close().complete);
        std::vector<T> expected = as_netcdf_rounds(numbers, bits, &fill);
        for (std::size_t i = 0; i < numbers.size(); ++i) {  // NetCDF-C loses these, NaNs only before 4.9.3.
            const bool is_lost = std::isnan(numbers[i]) || std::isinf(expected[i]) || expected[i] == fill;
            expected[i] = is_lost ? numbers[i] : expected[i];
        }
        EXPECT_TRUE(have_same_bits(stock(variable), expected))
            << bits << " bits of " << sizeof(T) << " bytes";
        EXPECT_TRUE(verify(MPI_COMM_WORLD, path).sound());
    }

    [[nodiscard]] bool is_rounded(const Variable<float>& variable, std::size_t bits) const {
        const bool is_same = stock(variable) ==
                             as_netcdf_rounds(values_of<float>(variable.shape, whole(variable.shape)), bits);
        const std::vector<double> wanted{static_cast<double>(bits)};
        return is_same && stock_attribute(path, variable.name, bits_attribute) == wanted &&
               stock_attribute(path, variable.name, "quantization_nsb") == wanted;
    }
};

INSTANTIATE_TEST_SUITE_P(Formats, Rounding, all_formats(), format_name);

TEST_P(Rounding, GivesNetcdfsBits) {
    for (const std::size_t bits : {1U, 12U, 22U, 23U}) {
        expect_netcdfs_bits<float>(bits);
    }
    for (const std::size_t bits : {1U, 30U, 52U}) {
        expect_netcdfs_bits<double>(bits);
    }
}

TEST_P(Rounding, NeitherMakesNorUnmakesAMaskedValue) {
    const auto depth = define<float>("depth", {6}, {.fill_value = -1024});
    schema.attribute(depth, "missing_value", {0.0F, 96.0F, 77.0F});
    const auto bounded = define<double>("bounded", {5});
    schema.attribute(bounded, "valid_range", {-99.5, 99.5});
    const auto loose = define<float>("loose", {2});
    schema.attribute(loose, "missing_value", 1e20);  // a double, as C programs often have it
    constexpr float tiny = -std::numeric_limits<float>::denorm_min();
    Writer writer = open(keeping(4));
    on_root([&] {
        writer.put(depth, whole(depth.shape), std::vector{-1025.0F, -1024.0F, 97.0F, 77.0F, tiny, 101.0F});
        writer.put(bounded, whole(bounded.shape), std::vector{99.0, -99.0, 101.0, -1e9, 97.0});
        writer.put(loose, whole(loose.shape), std::vector{1e20F, 97.0F});
    });
    writer.close();
    EXPECT_EQ(stock(depth), (std::vector{-1025.0F, -1024.0F, 97.0F, 77.0F, tiny, 100.0F}));
    EXPECT_EQ(stock(bounded), (std::vector{99.0, -99.0, 101.0, -1e9, 96.0}));
    EXPECT_EQ(stock(loose), (std::vector{1e20F, 96.0F}));
}

TEST_P(Rounding, EveryKindOfPutIsRoundedAndStatisticsAreOfWhatIsStored) {
    const auto field = define<float>("field", {5, 300});
    const auto row = [](std::size_t number) { return Box{{number, 0}, {1, 300}}; };
    const auto values = [&](std::size_t number) { return values_of<float>(field.shape, row(number)); };
    Writer writer = open(keeping(3));
    Batch batch;
    const std::vector<float> third = values(3);
    on_root([&] {
        put(writer, field, row(0));
        Span<float> span = writer.span(field, row(1));
        std::ranges::copy(values(1), span.begin());
        writer.put(std::move(span));
        writer.put(writer.variable_as<double>("field"), row(2), values_of<double>(field.shape, row(2)));
        batch.add(field, IndexMap(flat_cells(field.shape, row(3))), third);
    });
    writer.put_all(batch);
    writer.put_reduced(field, row(4), rank() == 0 ? values(4) : std::vector<float>(300), std::plus<>());
    writer.close();
    EXPECT_TRUE(is_rounded(field, 3));
    EXPECT_EQ(third, values(3));
    EXPECT_EQ(read().stats(field).real.max, Number(1536.0));  // 1500
    EXPECT_EQ(verify(MPI_COMM_WORLD, path).checked_cells, 1501U);
}

TEST_P(Rounding, LeavesAloneWhatItIsNotMeantFor) {
    const Dimension x = schema.dimension("x", 100);
    const std::vector spared{schema.variable<float>("x", {x}), schema.variable<float>("lat", {x}),
                             schema.variable<float>("scalar"), schema.variable<float>("exact", {x})};
    const auto count = schema.variable<int>("count", {x});
    const auto wave = schema.variable<std::complex<float>>("wave", {x});
    schema.attribute(wave, "coordinates", "lat lon");
    schema.attribute(wave, "missing_value", 77.0F);
    // As in what NCO has made of a rounded file.
    schema.attribute(spared[3], bits_attribute, 2);
    Settings settings = keeping(2);
    settings.variables = {{"exact", {{"compression.significant_bits", "0"}}}};
    Writer writer = open(settings);
    on_root([&] {
        std::ranges::for_each(spared, [&](auto& each) { put(writer, each, whole(each.shape)); });
        put(writer, count, whole(count.shape));
        put(writer, wave, whole(wave.shape));
    });
    EXPECT_TRUE(writer.close().complete);
    EXPECT_TRUE(std::ranges::all_of(spared, [&](auto& each) { return is_stored(each); }) && is_stored(count));
    EXPECT_EQ(stock(wave)[76], std::complex(77.0F, -40.0F));
    EXPECT_EQ(stock(wave)[77], std::complex(80.0F, -40.0F));
}

TEST_P(Rounding, TheFileKeepsItsBitsWhenItIsResumed) {
    const auto field = define<float>("field", {40, 50});
    const std::vector<Box> rows = rows_of(field.shape);
    Settings settings = keeping(4);
    crash_after(
        [&](Writer& writer) {
            put(writer, field, rows[0]);
            writer.checkpoint();
        },
        Mode::create, settings);
    for (const std::ptrdiff_t end : {20, 40}) {
        Writer writer = resume(keeping(end == 20 ? 0 : 9));
        EXPECT_EQ(sum_over_ranks(plan_and_put(writer, field, own_share({rows.begin(), rows.begin() + end}))),
                  end == 20 ? 19U : 20U);
        EXPECT_EQ(writer.close().complete, end == 40);
    }
    EXPECT_TRUE(is_rounded(field, 4));
}

TEST_P(Rounding, LateVariablesAreRoundedAndAProgramKeepsItsOwnNames) {
    const auto taken = define<int>("quantization_info", {3});
    Writer writer = open(keeping(5));
    const auto late = define<float>("late", {700});
    writer.define(schema);
    writer.define(schema);
    on_root([&] {
        put(writer, taken, whole(taken.shape));
        put(writer, late, whole(late.shape));
    });
    EXPECT_TRUE(writer.close().complete);
    EXPECT_TRUE(is_rounded(late, 5));
    const Reader reader = read();
    EXPECT_EQ(find_attribute(reader.schema().find_variable("late")->attributes, "quantization")->text(),
              "quantization_info_2");
    EXPECT_EQ(
        find_attribute(reader.schema().find_variable("quantization_info_2")->attributes, "algorithm")->text(),
        "bitround");
}

TEST_P(Rounding, ManyVariablesWithStepsFindRoomForTheirAttributes) {
    schema.unlimited_dimension("time");
    const Dimension time = schema.set_steps("time", 2);
    const Dimension x = schema.dimension("x", 50);
    Variable<float> last;
    for (int number = 0; number < 200; ++number) {
        last = schema.variable<float>("v" + std::to_string(number), {time, x});
    }
    Writer writer = open(keeping(2));
    on_root([&] { put(writer, last, whole(last.shape)); });
    writer.close();
    EXPECT_TRUE(is_rounded(last, 2));
}

}  // namespace
}  // namespace slabio::test
