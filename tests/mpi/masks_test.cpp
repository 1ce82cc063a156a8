// Masked variables.
#include "mpi/fixture.hpp"

namespace slabio::test {
namespace {

class Masks : public FileTest {
protected:
    static constexpr std::size_t cells = 120;
    static bool is_sea(std::size_t cell) { return cell % 7 > 1; }

    /// Cell i of step s holds 1000 s + i.
    static void put_sea(Writer& writer, const Variable<float>& variable, std::size_t step,
                        bool alone = false) {
        std::vector<std::size_t> own;
        std::vector<float> values;
        for (std::size_t cell = alone ? 0 : rank(); cell < cells; cell += alone ? 1 : ranks()) {
            if (is_sea(cell)) {
                own.push_back(cell);
                values.push_back(static_cast<float>(1000 * step + cell));
            }
        }
        writer.put(variable, IndexMap(own), values);
    }

    static std::vector<float> expected(std::size_t steps) {
        std::vector<float> values;
        for (std::size_t i = 0; i < steps * cells; ++i) {
            const std::size_t value = i / cells * 1000 + i % cells;
            values.push_back(is_sea(i % cells) ? static_cast<float>(value) : -999);
        }
        return values;
    }

    [[nodiscard]] std::vector<float> stock_steps(std::size_t steps) const {
        Variable<float> grown = sst;
        grown.shape[0] = steps;
        std::vector<float> values = stock(grown);
        barrier();
        return values;
    }

    Dimension y = schema.dimension("y", 12);
    Dimension x = schema.dimension("x", 10);
    Variable<float> depth = schema.variable<float>("depth", {y, x}, {.fill_value = -999, .masked = true});
    Variable<float> sst = schema.variable<float>("sst", {schema.unlimited_dimension("time"), y, x},
                                                 {.chunks = Shape(5, 4), .fill_value = -999, .masked = true});
};

INSTANTIATE_TEST_SUITE_P(Formats, Masks, all_formats(), format_name);

TEST_P(Masks, LandIsTheFillValueForEveryReaderAndTheFileIsComplete) {
    std::vector<Settings> ways{{}, {.sync = {.background = Background::on}}, {.file = {.coherent = false}}};
    ways.insert(ways.end(), is_cdf5() ? 0 : 1, {.compression = {.codec = Codec::deflate}});
    for (const Settings& settings : ways) {
        Writer writer = open(settings);
        put_sea(writer, depth, 0);
        for (std::size_t step = 0; step < 3; ++step) {
            put_sea(writer, sst, writer.next_step());
        }
        const CloseReport report = writer.close();
        EXPECT_TRUE(report.complete && report.overlaps.empty());
        const Reader reader = read();
        EXPECT_EQ(reader.read(sst), expected(3));
        EXPECT_EQ(reader.read(depth), expected(1));
        EXPECT_EQ(reader.stats(sst).quality, StatsQuality::exact);
        EXPECT_EQ(reader.stats(sst).real, (Range{2.0, 2118.0, 255, 0}));
        EXPECT_EQ(verify(MPI_COMM_WORLD, path).checked_cells, 4 * cells);
        EXPECT_EQ(stock_steps(3), expected(3));
    }
}

TEST_P(Masks, AStepThatAKillCutShortStaysMissingUntilItIsWrittenAgain) {
    crash_after([&](Writer& writer) {
        put_sea(writer, depth, 0, true);
        put_sea(writer, sst, writer.next_step(), true);
        put_sea(writer, sst, writer.next_step(), true);
        writer.checkpoint();
    });
    EXPECT_EQ(stock_steps(2), expected(2));
    EXPECT_EQ(stock(depth), expected(1));
    const auto written_cells = [&] { return std::lround(read().written_fraction(sst) * 2 * cells); };
    EXPECT_EQ(written_cells(), cells + 85);
    barrier();
    EXPECT_FALSE(resume().close().complete);
    EXPECT_EQ(written_cells(), cells + 85);
    barrier();
    Writer writer = resume();
    put_sea(writer, sst, 1);
    EXPECT_TRUE(writer.close().complete);
    EXPECT_EQ(read().read(sst), expected(2));
}

TEST_P(Masks, WithoutAFillValueTheyGetTheDefaultAndBoxesLeaveHolesToo) {
    schema = {};
    const auto v = define<short>("v", {4, 4}, {.masked = true});
    Writer writer = open();
    for (const Box& box : own_share({{{0, 0}, {1, 1}}, {{2, 1}, {1, 2}}})) {
        put(writer, v, box);
    }
    EXPECT_TRUE(writer.close().complete);
    std::vector<short> values(16, -32767);
    for (const std::size_t cell : {0U, 9U, 10U}) {
        values[cell] = value_at<short>(cell);
    }
    EXPECT_EQ(stock(v), values);
    EXPECT_EQ(stock_attribute(path, "v", "_FillValue"), std::vector<double>{-32767});
}

}  // namespace
}  // namespace slabio::test
