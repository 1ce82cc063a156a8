// Cases of the routes that random programs (tests/random) do not draw, or do not judge.
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "mpi/fixture.hpp"

namespace slabio::test {
namespace {

class Routes : public FileTest {};

INSTANTIATE_TEST_SUITE_P(Formats, Routes, all_formats(), format_name);

TEST_P(Routes, LongRunDoesNotOvertakeABufferedPiece) {
    const auto variable = define<double>("v", {200, 100});
    Writer writer = open();
    if (is_last_rank()) {
        put(writer, variable, {{5, 5}, {3, 3}}, 1);
        put(writer, variable, whole(variable.shape));
    }
    writer.close();
    EXPECT_TRUE(is_stored(variable));
    EXPECT_EQ(read().stats(variable).quality, StatsQuality::exact);
}

TEST_P(Routes, CloseReportsCellsThatTwoRanksRacedFor) {
    const auto same = define<int>("same", {});
    const auto raced = define<int>("raced", {5});
    Writer writer = open();
    writer.put(same, 7);
    if (rank() < 2) {
        put(writer, raced, {{2 * rank()}, {3}}, rank());
    }
    const CloseReport report = writer.close();
    EXPECT_EQ(read().stats(same).quality, StatsQuality::exact);
    ASSERT_EQ(report.overlap_count, ranks() > 1 ? ranks() : 0);
    if (ranks() > 1) {
        const Overlap& first = report.overlaps[0];
        EXPECT_EQ(std::tuple(first.variable, first.box, first.rank, first.other_rank, first.same_values),
                  std::tuple("raced", Box{{2}, {1}}, 0, 1, false));
        EXPECT_TRUE(report.overlaps[1].same_values);
        EXPECT_EQ(read().stats(raced).quality, StatsQuality::bounds);
    }
}

// Trap: write sieving undoes other ranks' writes between a strided piece's runs.
TEST_P(Routes, InterleavedIndependentPutsLoseNothingWhateverTheHints) {
    setenv("PNETCDF_HINTS", "romio_ds_write=enable", 1);
    const auto variable = define<float>("v", {300, 48});
    Writer writer = open({.mpi_hints = {{"romio_ds_write", "enable"}}});
    for (std::size_t column = rank(); column < 48; column += ranks()) {
        if (rank() % 2 == 0) {
            put(writer, variable, {{0, column}, {300, 1}});
            continue;
        }
        for (std::size_t row = 0; row < 300; ++row) {
            put(writer, variable, {{row, column}, {1, 1}});
        }
    }
    writer.close();
    unsetenv("PNETCDF_HINTS");
    EXPECT_TRUE(is_stored(variable));
}

// Trap: PnetCDF swaps the bytes of the caller's buffer in place.
TEST_P(Routes, CallersMemoryIsNeverChangedAndIsFreeOnReturn) {
    constexpr std::size_t length = 32768;
    const auto variable = define<double>("v", {2 * ranks(), length});
    void* memory = mmap(nullptr, length * sizeof(double), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const std::span buffer(static_cast<double*>(memory), length);
    const char* const swap = "nc_in_place_swap=enable";
    for (const auto& [route, hints] : {std::pair(Route::automatic, "nc_ibuf_size=1048576"),
                                       {Route::automatic, swap},
                                       {Route::exchange, swap},
                                       {Route::collective, swap}}) {
        setenv("PNETCDF_HINTS", hints, 1);
        Writer writer = open({.write = {.route = route}});
        for (const Box& row : own_share(rows_of(variable.shape))) {
            mprotect(memory, buffer.size_bytes(), PROT_READ | PROT_WRITE);
            std::ranges::copy(values_of<double>(variable.shape, row), buffer.begin());
            mprotect(memory, buffer.size_bytes(), PROT_READ);
            writer.put(variable, row, buffer);
        }
        mprotect(memory, buffer.size_bytes(), PROT_NONE);
        writer.close();
        EXPECT_TRUE(is_stored(variable));
    }
    munmap(memory, buffer.size_bytes());
    unsetenv("PNETCDF_HINTS");
}

// The second put's fragments are large enough to travel alone, and the others travel together.
TEST_P(Routes, LargeAndSmallFragmentsOfATileApplyInCallOrder) {
    const auto variable = define<int>("v", {64 * ranks(), 300}, {.chunks = {64, 128}});
    Writer writer = open({.write = {.route = Route::exchange}});
    const auto rows_from = [](std::size_t row, std::size_t count) { return Box{{row, 0}, {count, 300}}; };
    put(writer, variable, rows_from(64 * rank(), 3), 1);
    put(writer, variable, rows_from(64 * rank(), 64), 2);
    put(writer, variable, rows_from(64 * rank(), 2), 3);
    writer.close();
    std::vector<int> expected;
    for (std::size_t row = 0; row < variable.shape[0]; ++row) {
        std::ranges::copy(values_of<int>(variable.shape, rows_from(row, 1), row % 64 < 2 ? 3 : 2),
                          std::back_inserter(expected));
    }
    EXPECT_EQ(stock(variable), expected);
}

TEST_P(Routes, RowsOfAChunkThatJutsOutAreWrittenWithoutTouchingTheOthers) {
    const auto variable = define<std::complex<float>>("v", {1100, 1000}, {.chunks = {600, 512}});
    Writer writer = open();
    // From the last band to the first, and over a MiB at once.
    for (const Box& band : own_share({{{650, 0}, {450, 1000}}, {{5, 0}, {645, 1000}}, {{0, 0}, {5, 1000}}})) {
        put(writer, variable, band);
    }
    writer.close();
    EXPECT_TRUE(is_stored(variable));
}

// Trap: PnetCDF fails on it, and the job hangs.
TEST_P(Routes, EmptyPieceWithNoBufferMayStartAtTheEnd) {
    const auto variable = define<float>("v", {4, 3});
    const Box empty{{4, 0}, {0, 3}};
    Writer writer = open();
    EXPECT_TRUE(writer.plan(variable, {empty}).empty());
    writer.put(variable, empty, std::span<const float>());
    plan_and_put(writer, variable, own_share(rows_of(variable.shape)));
    writer.close();
    EXPECT_TRUE(is_stored(variable));
    EXPECT_TRUE(read().read(variable, empty).empty());
}

}  // namespace
}  // namespace slabio::test
