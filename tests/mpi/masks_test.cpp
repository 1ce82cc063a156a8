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

TEST_P(Masks, HolesStayMissingUnlessEveryRankCallsClose) {
    {
        Writer writer = open();
        put_sea(writer, depth, 0);
        put_sea(writer, sst, writer.next_step());
        if (!is_last_rank()) {
            EXPECT_FALSE(writer.close().complete);
        }
    }
    EXPECT_DOUBLE_EQ(read().written_fraction(depth), 85.0 / cells);
    EXPECT_DOUBLE_EQ(read().written_fraction(sst), 85.0 / cells);
    EXPECT_EQ(stock_steps(1), expected(1));

    Writer writer = resume();
    put_sea(writer, sst, writer.next_step());
    EXPECT_TRUE(writer.close().complete);
}

TEST_P(Masks, APlannedBoxIsNeverAHole) {
    const Box undone{{3, 0}, {2, 10}};
    const Box undone_in_step{{0, 3, 0}, {1, 2, 10}};
    const auto on_last_rank = [](const Box& box) { return std::vector(is_last_rank() ? 1 : 0, box); };
    Writer writer = open();
    writer.next_step();
    writer.plan(depth, on_last_rank(undone));
    writer.plan(sst, on_last_rank(undone));
    writer.next_step();
    EXPECT_FALSE(writer.close().complete);
    EXPECT_EQ(read().missing(depth, whole(depth.shape)), std::vector{undone});
    EXPECT_EQ(read().missing(sst, whole({2, 12, 10})), std::vector{undone_in_step});
}

TEST_P(Masks, AResumeFinishesOnlyTheEarlierStepsThatItPutsTo) {
    crash_after([&](Writer& writer) {
        writer.append(*schema.find_unlimited(), 3);
        writer.checkpoint();
    });
    Writer writer = resume();
    for (const std::size_t step : {0U, 2U}) {
        if (is_last_rank()) {
            writer.put(sst, at_step(step, Box{{0, 0}, {1, 1}}), std::vector{1.F});
        }
    }
    writer.close();
    EXPECT_EQ(read().missing(sst, whole({3, 12, 10})), (std::vector{Box{{1, 0, 0}, {1, 12, 10}}}));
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

// Trap: a resume puts the journal's values again, which passes for the program's work on that step.
TEST_P(Masks, ACutShortStepWhoseValuesAreInTheJournalStaysMissingToo) {
    crash_after([&](Writer& writer) {
        put_sea(writer, depth, 0, true);
        writer.next_step();
        writer.checkpoint();
        for (const std::size_t column : {0U, 1U}) {
            writer.put(sst, at_step(0, Box{{0, column}, {1, 1}}), std::vector{1.F});
            writer.checkpoint();
        }
    });
    EXPECT_FALSE(resume().close().complete);
    EXPECT_EQ(std::lround(read().written_fraction(sst) * cells), 2);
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
