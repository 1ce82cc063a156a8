#include <filesystem>
#include <limits>

#include "mpi/fixture.hpp"
#include "support/plain_range.hpp"

namespace slabio::test {
namespace {

using Flats = std::vector<std::size_t>;

Flats flats_of(const FindResult& found, const Shape& shape) {
    Flats flats;
    for (const Match& match : found.matches) {
        Box cell{match.cell, match.cell};
        for (std::size_t d = 0; d < shape.size(); ++d) {
            cell.count[d] = 1;
        }
        flats.push_back(flat_cells(shape, cell)[0]);
    }
    return flats;
}

constexpr int searched_fill = 3;

template <class T>
bool plainly_matches(T value, const ValueRange& range) {
    const auto within = [&](double x) {
        return (range.above || range.below) && (!range.above || x > to_double(*range.above)) &&
               (!range.below || x < to_double(*range.below));
    };
    const double real = part_of(value);
    const double imag = is_complex(type_of<T>) ? part_of(value, true) : 0;
    const auto matches = [&](double x) {
        return std::isnan(x) ? range.nan : x != searched_fill && within(x);
    };
    if (range.part == Part::magnitude) {
        return std::isnan(real + imag)
                   ? range.nan
                   : real != searched_fill && imag != searched_fill && within(std::hypot(real, imag));
    }
    return (range.part != Part::imag && matches(real)) ||
           (range.part != Part::real && is_complex(type_of<T>) && matches(imag));
}

class Queries : public FileTest {
protected:
    /// Values near a level of their own, with some NaNs.
    template <class T>
    static std::vector<T> drawn_values(Dice& dice, std::size_t count) {
        using Real = decltype(part_of(T()));
        const auto level = static_cast<int>(dice.between(0, 40)) - 20;
        const auto draw = [&] {
            return dice.between(0, 150) == 0
                       ? std::numeric_limits<Real>::quiet_NaN()
                       : static_cast<Real>(level + static_cast<int>(dice.between(0, 4)));
        };
        std::vector<T> values(count);
        for (T& value : values) {
            if constexpr (std::is_arithmetic_v<T>) {
                value = draw();
            } else {
                value = {draw(), draw()};
            }
        }
        return values;
    }

    /// Two runs write boxes, strides and maps over one another, one of them perhaps without statistics.
    template <class T>
    std::vector<std::optional<T>> write_drawn(Dice& dice, const Variable<T>& variable) {
        const Shape& shape = variable.shape;
        std::vector<std::optional<T>> cells(shape.cells());
        for (const StatsLevel level :
             {StatsLevel::on, dice.between(0, 2) == 0 ? StatsLevel::off : StatsLevel::on}) {
            Writer writer = resume({.stats = {.level = level}});
            std::vector<Box> boxes = dice.partition(shape, 12);
            boxes.resize(dice.between(1, boxes.size()));
            for (const Box& box : boxes) {
                Flats flats = flat_cells(shape, box);
                const bool as_map = dice.between(0, 3) == 0;
                std::erase_if(flats, [&](std::size_t /*flat*/) { return as_map && dice.between(0, 2) == 0; });
                const std::vector<T> values = drawn_values<T>(dice, flats.size());
                if (dice.between(0, ranks() - 1) == rank()) {
                    writer.put(variable, as_map ? Selection(IndexMap(flats)) : Selection(box), values);
                }
                for (std::size_t i = 0; i < flats.size(); ++i) {
                    cells[flats[i]] = values[i];
                }
            }
        }
        return cells;
    }

    static ValueRange drawn_range(Dice& dice, const Shape& shape, bool is_complex) {
        const double low = static_cast<double>(dice.between(0, 100)) / 2 - 25;
        const std::size_t bounds = dice.between(0, 3);
        ValueRange range{.nan = bounds == 0 || dice.between(0, 3) == 0,
                         .part = static_cast<Part>(dice.between(0, 3))};
        range.part = range.part == Part::imag && !is_complex ? Part::either : range.part;
        range.above = bounds % 2 == 1 ? std::optional<Number>(low) : std::nullopt;
        range.below =
            bounds >= 2 ? std::optional<Number>(low + static_cast<double>(dice.between(1, 6))) : std::nullopt;
        range.box = dice.between(0, 2) == 0 ? std::optional(dice.box_in(shape)) : std::nullopt;
        range.limit = dice.between(0, 3) == 0 ? dice.between(0, 20) : SIZE_MAX;
        return range;
    }

    template <class T>
    void compare_searches(Dice& dice, const Shape& shape, Triangle triangle) {
        schema = {};
        on_root([&] { std::filesystem::remove(path); });
        const auto variable = define<T>("values", shape, {.triangle = triangle, .fill_value = searched_fill});
        const auto cells = write_drawn(dice, variable);
        const Reader reader = read();
        for (std::size_t search = 0; search < 25; ++search) {
            const ValueRange range = drawn_range(dice, shape, is_complex(type_of<T>));
            Flats expected = flat_cells(shape, range.box.value_or(whole(shape)));
            std::erase_if(expected, [&](std::size_t flat) {
                return !cells[flat] || !plainly_matches(*cells[flat], range) ||
                       (triangle == Triangle::lower && flat % shape[1] > flat / shape[1]);
            });
            const FindResult found = reader.find(variable, range);
            EXPECT_EQ(found.has_more, expected.size() > range.limit);
            expected.resize(std::min(expected.size(), range.limit));
            ASSERT_EQ(flats_of(found, shape), expected) << "search " << search;
            for (std::size_t i = 0; i < expected.size(); ++i) {
                const Number real = as_number(part_of(*cells[expected[i]]));
                EXPECT_TRUE(std::isnan(to_double(real)) ? std::isnan(to_double(found.matches[i].real))
                                                        : found.matches[i].real == real);
            }
        }
    }

    /// Rank 0 writes it in one block, and it is searched as `Seen`.
    template <class T, class Seen = T>
    std::function<Flats(const ValueRange&)> searchable(const std::vector<T>& values) {
        schema = {};
        const auto variable = define<T>("values", {values.size()});
        open().put(variable, rank() == 0 ? whole(variable.shape) : Box{{0}, {0}},
                   rank() == 0 ? values : std::vector<T>());
        const auto reader = std::make_shared<Reader>(read());
        return [reader](const ValueRange& range) {
            const auto seen = reader->variable_as<Seen>("values");
            return flats_of(reader->find(seen, range), seen.shape);
        };
    }
};
INSTANTIATE_TEST_SUITE_P(Formats, Queries, all_formats(), format_name);

TEST_P(Queries, FindAgreesWithALoopOverTheWrittenCells) {
    for (std::size_t seed = 0; seed < cases(3); ++seed) {
        SCOPED_TRACE(seed);
        Dice dice(seed + 100 * path.size());
        compare_searches<float>(dice, {dice.between(1, 70), dice.between(1, 70)}, Triangle::lower);
        compare_searches<std::int16_t>(dice, {dice.between(1, 9), dice.between(1, 20), dice.between(1, 30)},
                                       Triangle::none);
        compare_searches<std::complex<double>>(dice, {dice.between(1, 5000)}, Triangle::none);
    }
}

TEST_P(Queries, FindReadsOnlyBlocksThatCanMatch) {
    const auto matrix = define<double>("matrix", {50, 40});
    Writer writer = open();
    for (const Box& row : own_share(rows_of(matrix.shape))) {
        put(writer, matrix, row);
    }
    writer.close();
    const Reader reader = read();
    const FindResult found = reader.find(matrix, {.above = 119, .below = 122});
    EXPECT_EQ(flats_of(found, matrix.shape), (Flats{119, 120}));
    EXPECT_EQ(std::tuple(found.blocks, found.blocks_read, found.cells_read), std::tuple(50U, 2U, 80U));
    EXPECT_EQ(reader.find(matrix, {.above = 2000, .nan = true}).blocks_read, 0);
    EXPECT_EQ(reader.find(matrix, {.above = 0, .limit = 41}).blocks_read, 2);
}

TEST_P(Queries, BoundsAreComparedExactly) {
    const auto huge = searchable<std::uint64_t>({UINT64_MAX, UINT64_MAX - 2, (1UL << 53U) + 1, 0});
    EXPECT_EQ(huge({.above = UINT64_MAX - 1}), Flats{0});
    EXPECT_EQ(huge({.above = 0x1p53, .below = UINT64_MAX}), (Flats{1, 2}));
    EXPECT_EQ(huge({.above = -1, .below = 0.5}), Flats{3});
    EXPECT_EQ(huge({.above = UINT64_MAX}), Flats{});
    EXPECT_EQ(huge({.below = 0}), Flats{});

    const float inf = std::numeric_limits<float>::infinity();
    const auto floats =
        searchable<float, double>({-inf, -0.0F, 0, 0x1p-149F, 0.1F, 9.9692099683868690e36F, inf});
    EXPECT_EQ(floats({.above = -0.0}), (Flats{3, 4, 6}));  // NetCDF's default fill value is no value.
    EXPECT_EQ(floats({.below = 0}), Flats{0});
    EXPECT_EQ(floats({.above = -1e-300, .below = 1e-300}), (Flats{1, 2}));
    EXPECT_EQ(floats({.above = 0.1, .below = inf}), Flats{4});
    EXPECT_EQ(floats({.above = 1e300, .part = Part::magnitude}), (Flats{0, 6}));
    EXPECT_EQ((searchable<std::int8_t>({-128, 127})({.above = 127, .part = Part::magnitude})), Flats{0});
}

TEST_P(Queries, AComplexVariableCanBeSearchedAsItsParts) {
    const auto parts = searchable<std::complex<float>, float>({{1, 9}, {8, 7}, {2, 3}});
    EXPECT_EQ(parts({.above = 5}), (Flats{1, 2, 3}));
    EXPECT_EQ(parts({.above = 5, .box = Box{{0, 1}, {3, 1}}}), (Flats{1, 3}));
}

TEST_P(Queries, StatisticsByStepAndByBlock) {
    const auto field = schema.variable<int>(
        "field", {schema.unlimited_dimension("time"), schema.dimension("x", 3 * ranks())});
    schema.set_steps("time", 6);
    const Shape shape{6, 3 * ranks()};
    const auto own = [](std::size_t step, std::size_t steps) { return Box{{step, 3 * rank()}, {steps, 3}}; };
    const std::vector<int> first = values_of<int>(shape, own(0, 1));
    const std::vector<int> second = values_of<int>(shape, own(1, 1));
    Writer writer = open();
    Batch batch;
    batch.add(field, own(0, 1), first);
    batch.add(field, own(1, 1), second);
    writer.put_all(batch);
    writer.put(field, own(2, 2), values_of<int>(shape, own(2, 2)));
    writer.put(field, own(5, 1), values_of<int>(shape, own(5, 1)));
    writer.rewind_to_step(5);
    writer.close();

    const Reader reader = read();
    const auto range_of = [&](const Box& box) { return plain_range(values_of<int>(shape, box)); };
    for (const std::size_t step : {0U, 1U}) {
        EXPECT_EQ(reader.stats(field, step).quality, StatsQuality::exact);
        EXPECT_EQ(reader.stats(field, step).real, range_of({{step, 0}, {1, shape[1]}}));
    }
    const Statistics spanning = reader.stats(field, 3);
    // In a classic file each step is a tile of its own, and so has its own record.
    const std::size_t from = is_cdf5() ? 3 : 2;
    EXPECT_EQ(spanning.quality, is_cdf5() ? StatsQuality::exact : StatsQuality::bounds);
    EXPECT_EQ(spanning.reason.find("several steps") == std::string::npos, is_cdf5());
    EXPECT_EQ(spanning.real.min, range_of({{from, 0}, {4 - from, shape[1]}}).min);
    EXPECT_EQ(reader.stats(field, 4).quality, StatsQuality::absent);
    EXPECT_TRUE(
        throws(ErrorCode::invalid_argument, {"step 5"}, [&] { static_cast<void>(reader.stats(field, 5)); }));

    const std::vector<BlockStatistics> blocks = reader.block_stats(field);
    ASSERT_EQ(blocks.size(), 3 * ranks());
    for (const BlockStatistics& block : blocks) {
        EXPECT_EQ(block.cells, block.box.cells());
        EXPECT_EQ(block.stats.real, range_of(block.box));
    }
    EXPECT_EQ(blocks[ranks() + rank()].box, own(1, 1));
    EXPECT_EQ(reader.block_stats(field, 3).at(rank()).box, own(from, 4 - from));
    EXPECT_EQ(flats_of(reader.find(field, {.above = 0, .step = 3}), shape),
              flat_cells(shape, {{3, 0}, {1, shape[1]}}));
    EXPECT_EQ(flats_of(reader.find(field, {.above = 0, .step = 1, .box = Box{{1}, {1}}}), shape),
              Flats{shape[1] + 1});
}

TEST_P(Queries, AKilledRunsBlocksAreKnownAndAnOverwrittenOneGivesBounds) {
    const auto values = define<int>("values", {30});
    crash_after([&](Writer& writer) {
        put(writer, values, {{0}, {20}});
        writer.put(values, {{10}, {10}}, std::vector(10, -1));
        writer.checkpoint();
        put(writer, values, {{20}, {10}});
    });
    const Reader reader = read();
    const std::vector<BlockStatistics> blocks = reader.block_stats(values);
    ASSERT_EQ(blocks.size(), 2);
    EXPECT_EQ(blocks[0].box, (Box{{0}, {10}}));
    EXPECT_EQ(blocks[0].stats.quality, StatsQuality::bounds);
    EXPECT_EQ(blocks[1].stats.real, (Range{-1, -1, 10, 0}));
    EXPECT_EQ(flats_of(reader.find(values, {.above = 9}), {30}), Flats{9});
}

// Their records are too many to be handed to every rank.
TEST_P(Queries, ManyBlocksAreKnownOnEveryRankAlsoOnceTheFileIsReplaced) {
    if (!is_cdf5()) {
        GTEST_SKIP() << "one format is enough";
    }
    const auto values = define<double>("values", {30'000});
    Writer writer = open();
    for (std::size_t i = 0; i < 30'000; ++i) {
        rank() == 0 ? put(writer, values, {{i}, {1}}) : void();
        i % 200 == 0 ? writer.put_all({}) : void();  // Many more small puts would share records.
    }
    writer.close();
    const Reader early = read();
    const Reader late = read();
    EXPECT_EQ(flats_of(early.find(values, {.above = 29'999}), values.shape), Flats{29'999});
    barrier();
    open().close();
    EXPECT_EQ(early.block_stats(values).size(), 30'000);
    EXPECT_EQ(late.block_stats(values).size(), 30'000);
}

TEST_P(Queries, BadQueriesNameTheirFault) {
    const auto values = define<int>("values", {4});
    const auto text = define<char>("text", {4});
    const auto scalar = define<float>("scalar", {});
    open().put(scalar, 2.5F);
    const Reader reader = read();
    const auto refuses = [&](const AnyVariable& variable, const ValueRange& range, std::string_view why) {
        return throws(ErrorCode::invalid_argument, {path, variable.name, why},
                      [&] { static_cast<void>(reader.find(variable, range)); });
    };
    EXPECT_TRUE(refuses(values, {}, "nothing to look for"));
    EXPECT_TRUE(refuses(values, {.above = 5, .below = 5}, "above 5 and below 5"));
    EXPECT_TRUE(refuses(values, {.above = std::nan("")}, "NaN"));
    EXPECT_TRUE(refuses(values, {.above = 0, .part = Part::imag}, "imaginary"));
    EXPECT_TRUE(refuses(values, {.above = 0, .step = 0}, "no steps"));
    EXPECT_TRUE(refuses(values, {.above = 0, .box = Box{{3}, {2}}}, "outside"));
    EXPECT_TRUE(refuses(text, {.above = 0}, "it is text"));
    EXPECT_EQ(reader.find(values, {.above = 0}).blocks, 0);
    EXPECT_EQ(reader.find(scalar, {.above = 2}).matches.at(0).real, Number(2.5));
    EXPECT_THROW(
        reader.find(scalar, {.above = 2}, [](const Match&) { throw std::range_error("the program's own"); }),
        std::range_error);
}

}  // namespace
}  // namespace slabio::test
