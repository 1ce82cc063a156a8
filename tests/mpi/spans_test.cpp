#include <list>

#include "mpi/profiles.hpp"
#include "support/plain_range.hpp"

namespace slabio::test {
namespace {

class Spans : public FileTest {
protected:
    template <class T>
    static Span<T> filled(Writer& writer, const Variable<T>& variable, const Box& box, std::size_t salt = 0) {
        Span<T> span = writer.span(variable, box);
        EXPECT_EQ(span.size(), box.cells());
        EXPECT_EQ(reinterpret_cast<std::uintptr_t>(span.data()) % 64, 0);
        std::ranges::copy(values_of<T>(variable.shape, box, salt), span.begin());
        return span;
    }
};
INSTANTIATE_TEST_SUITE_P(Formats, Spans, all_formats(), format_name);

TEST_P(Spans, ASpanSavesTheCopyAndIsScannedWhenItComesBack) {
    const auto rows = define<double>("rows", {ranks(), 2000}, {.chunks = Shape{1, 2000}});
    const std::string profile = folder + "/profile.json";
    const Box own{{rank(), 0}, {1, 1000}};
    for (const bool as_span : {false, true}) {
        Writer writer = open({.write = {.route = Route::exchange}, .profile = {profile}});
        Span<double> span = filled(writer, rows, own);
        span[7] = -5;
        as_span ? writer.put(std::move(span)) : writer.put(rows, own, span);
        writer.close();
        EXPECT_EQ(own_profile(profile)["bytes"]["copied"], as_span ? 0 : 8000);
        EXPECT_EQ(read().stats(rows).real.min, Number(-5.0));
        EXPECT_EQ(read().read(rows, own)[7], -5);
    }
}

// The part in each chunk is not contiguous in the span, so the exchange packs it into memory that it uses
// again.
TEST_P(Spans, AWideSpanIsExactOverManyRoundsOfTheExchange) {
    const auto wide = define<float>("wide", {256, 16384}, {.chunks = Shape{256, 256}});
    const Box top{{0, 0}, {64, 16384}};
    Writer writer = open();
    if (is_last_rank()) {
        writer.put(filled(writer, wide, top));
    }
    writer.close();
    EXPECT_TRUE(read().read(wide, top) == values_of<float>(wide.shape, top));
}

TEST_P(Spans, ASpanOutlivesItsMap) {
    const auto line = define<int>("line", {ranks() * 1000});
    const std::vector<int> all = values_of<int>(line.shape, whole(line.shape));
    std::vector<std::size_t> backwards;
    for (std::size_t i = 1000; i-- > 0;) {
        backwards.push_back(i * ranks() + rank());
    }
    Writer writer = open();
    Span<int> span = writer.span(line, IndexMap(backwards));
    std::ranges::transform(backwards, span.begin(), [&](std::size_t cell) { return all[cell]; });
    writer.put(std::move(span));
    const IndexMap in_its_memory(std::vector(backwards.rbegin(), backwards.rend()));
    writer.close();
    EXPECT_TRUE(is_stored(line));
}

// The buffer holds a few boxes only, so spans live through its being emptied, and others are lent around
// them.
TEST_P(Spans, SpansKeepTheirValuesWhateverTheWriterDoesMeanwhile) {
    for (std::size_t seed = 0; seed < cases(10); ++seed) {
        SCOPED_TRACE(seed);
        Dice dice(seed);
        schema = {};
        const Shape shape{ranks() * 40, 90};
        const auto matrix =
            define<int>("matrix", shape, {.chunks = Shape{dice.between(1, 40), dice.between(5, 90)}});
        Writer writer =
            open({.write = {.buffer = dice.between(4096, 20'000), .route = static_cast<Route>(seed % 3)},
                  .compression = {.codec = seed % 5 == 4 && !is_cdf5() ? Codec::deflate : Codec::none}});
        std::vector<int> expected(shape.cells());
        const auto store = [&](const Box& box, std::size_t salt) {
            paste(expected, shape, box, values_of<int>(shape, box, salt));
        };
        const Box own{{40 * rank(), 0}, {40, 90}};
        put(writer, matrix, own);
        store(own, 0);

        std::list<std::tuple<Span<int>, Box, std::size_t>> out;
        for (std::size_t turn = 1; turn < 150; ++turn) {
            Box box = dice.box_in({40, 90});
            box.start[0] += own.start[0];
            const std::size_t action = dice.between(0, 20);
            if (action == 0) {
                writer.checkpoint();
            } else if (action < 4) {
                put(writer, matrix, box, turn);
                store(box, turn);
            } else if (action < 12 || out.empty()) {
                out.emplace_back(filled(writer, matrix, box, turn), box, turn);
            } else {
                const auto chosen =
                    std::next(out.begin(), static_cast<long>(dice.between(0, out.size() - 1)));
                if (auto& [span, cells, salt] = *chosen; action > 12) {  // or else it is dropped
                    writer.put(std::move(span));
                    store(cells, salt);
                }
                out.erase(chosen);
            }
        }
        writer.close();
        EXPECT_EQ(read().read(matrix, own),
                  std::vector(&expected[own.start[0] * 90], &expected[own.start[0] * 90] + own.cells()));
        EXPECT_TRUE(verify(MPI_COMM_WORLD, path).sound());
        for (const auto& [span, box, salt] : out) {
            EXPECT_TRUE(std::ranges::equal(span, values_of<int>(shape, box, salt)));
        }
    }
}

TEST_P(Spans, RoomThatWentStraightToTheFileIsLentAgain) {
    const auto rows = define<float>("rows", {2 * ranks(), 1000});
    Writer writer = open();
    Span<float> first = filled(writer, rows, {{2 * rank(), 0}, {1, 1000}});
    const float* room = first.data();
    writer.put(std::move(first));
    writer.checkpoint();
    Span<float> second = filled(writer, rows, {{2 * rank() + 1, 0}, {1, 1000}});
    EXPECT_EQ(second.data(), room);
    writer.put(std::move(second));
    writer.close();
    EXPECT_TRUE(is_stored(rows));
}

TEST_P(Spans, PlannedSpansAreCheckpointedAndStoreOnlyMissingCells) {
    const auto matrix = define<float>("matrix", {12, 30});
    crash_after([&](Writer& writer) {
        for (const Box& box : writer.plan(matrix, {{{0, 0}, {5, 11}}})) {
            writer.put(filled(writer, matrix, box));
        }
    });
    Writer writer = resume();
    for (const Box& box : writer.plan(matrix, own_share(rows_of(matrix.shape)))) {
        Span<float> span = filled(writer, matrix, box);
        span[0] = box.start[0] < 5 ? -1 : span[0];
        writer.put(std::move(span));
    }
    writer.close();
    EXPECT_EQ(read().stats(matrix).real, (Range{1.0, 360.0, 360, 0}));
    EXPECT_TRUE(is_stored(matrix));
}

TEST_P(Spans, ASpanOfAMapStaysWithItsStep) {
    const auto field = schema.variable<int>(
        "field", {schema.unlimited_dimension("time"), schema.dimension("x", 2 * ranks())});
    const IndexMap map(
        std::vector<long>{static_cast<long>(rank() + ranks()), IndexMap::hole, static_cast<long>(rank())});
    Writer writer = open();
    writer.next_step();
    Span<int> span = writer.span(field, map);
    std::ranges::copy(std::vector{20, 99, 10}, span.begin());
    writer.next_step();
    writer.put(std::move(span));
    writer.close();
    const Reader reader = read();
    EXPECT_EQ(reader.read(field, at_step(0, map)), (std::vector{20, 0, 10}));
    EXPECT_EQ(reader.stats(field, 0).real, (Range{10, 20, 2 * ranks(), 0}));
    EXPECT_EQ(reader.stats(field, 1).reason, "nothing is written");
}

TEST_P(Spans, MisuseIsAnErrorThatLosesNothing) {
    const auto field =
        schema.variable<int>("field", {schema.unlimited_dimension("time"), schema.dimension("x", 5)});
    Span<int> late;
    {
        Writer writer = open();
        writer.next_step();
        EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"outside", "rank"}, [&] {
            late = writer.span(field, {{3}, {3}});
        }));
        EXPECT_TRUE(throws(ErrorCode::usage, {"put already"}, [&] { writer.put(Span<int>()); }));
        writer.put(writer.span(field, {{5}, {0}}));

        Span<int> span = writer.span(field, whole({5}));
        const auto hand_back = [&] { writer.put(std::move(span)); };
        std::ranges::fill(span, 7);
        writer.rewind_to_step(0);
        EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"step 0"}, hand_back));
        writer.next_step();
        hand_back();
        EXPECT_EQ(span.size(), 0);
        EXPECT_TRUE(throws(ErrorCode::usage, {"put already"}, hand_back));

        late = writer.span(field, whole({5}));
        writer.close();
        EXPECT_TRUE(throws(ErrorCode::usage, {"closed"}, [&] { writer.put(std::move(late)); }));
    }
    std::ranges::fill(late, 8);
    EXPECT_EQ(std::vector(late.begin(), late.end()), std::vector(5, 8));
    EXPECT_EQ(read().read(field), std::vector(5, 7));
}

}  // namespace
}  // namespace slabio::test
