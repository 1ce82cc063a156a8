#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <cstring>
#ifdef __SSE2__
#include <xmmintrin.h>
#endif

#include "comm/nodes.hpp"
#include "journal/ranges.hpp"
#include "stats/host/scan.hpp"
#include "stats/tests/samples.hpp"

namespace slabio::test {
namespace {

using namespace detail;
using stats::test::draw_sample;
using stats::test::every_type;
using stats::test::Sample;
using stats::test::to_text;

template <class T>
Ranges scanned(const std::vector<T>& values) {
    const stats::Numbers numbers{static_cast<stats::Kind>(part_type(type_of<T>)),
                                 is_complex(type_of<T>) ? 2U : 1U};
    const auto bytes = std::as_bytes(std::span(values));
    return ranges_of(numbers.kind, stats::scan(numbers, bytes.data(), bytes.size()));
}

/// Runs `check` with each instruction set that this processor has.
void for_each_target(const std::function<void(std::mt19937_64&)>& check) {
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
        SCOPED_TRACE(hwy::TargetName(target));
        hwy::SetSupportedTargetsForTest(target);
        std::mt19937_64 dice(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cases in every run
        check(dice);
    }
    hwy::SetSupportedTargetsForTest(0);
}

TEST(Stats, EveryInstructionSetAgreesWithALoopForEveryTypeAndAlignment) {
    for_each_target([](std::mt19937_64& dice) {
        for (const stats::Numbers& type : every_type()) {
            for (std::size_t misalignment = 0; misalignment < 64; ++misalignment) {
                const Sample sample =
                    draw_sample(type, dice() % (misalignment % 8 == 1 ? 25'000 : 400), dice);
                std::vector<std::byte> bytes(misalignment);
                bytes.insert(bytes.end(), sample.bytes.begin(), sample.bytes.end());
                EXPECT_EQ(
                    to_text(stats::scan(sample.numbers, bytes.data() + misalignment, sample.bytes.size())),
                    to_text(sample.expected))
                    << "kind " << static_cast<int>(type.kind);
            }
        }
    });
}

TEST(Stats, EveryPlaceOfAVectorCountsForTheExtremesAndTheFillValue) {
    for_each_target([](std::mt19937_64& /*dice*/) {
        for (std::size_t place = 0; place < 600; ++place) {
            std::vector<std::int8_t> values(600, 5);
            values[place] = -128;
            values[(place + 301) % 600] = 127;
            const auto scan = [&](const void* fill) {
                return stats::scan(stats::Numbers::of(stats::Kind::int8, 1, fill),
                                   std::as_bytes(std::span(values)).data(), values.size())[0];
            };
            ASSERT_EQ(scan(nullptr), (stats::Tally{-128, 127, 600, 0}));
            ASSERT_EQ(scan(&values[place]), (stats::Tally{5, 127, 599, 0}));
        }
    });
}

TEST(Stats, TheThreadCountNeverShows) {
    std::mt19937_64 dice(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    for (const stats::Numbers& type : every_type()) {
        const Sample sample = draw_sample(type, 1'400'000 / type.cell_bytes() + dice() % 1000, dice);
        const auto copied = [&](std::size_t from, std::size_t size, std::byte* room) {
            return static_cast<const std::byte*>(std::memcpy(room, &sample.bytes[from], size));
        };
        for (const std::size_t team : {1U, 2U, 5U}) {
            int asides = 0;
            EXPECT_EQ(to_text(stats::scan_in_threads(sample.numbers, sample.bytes.size(), copied, team,
                                                     [&] { ++asides; })),
                      to_text(sample.expected));
            EXPECT_EQ(asides, 1);
        }
    }
}

TEST(Stats, SmallBlocksGetNoThreads) {
    EXPECT_EQ(stats::team_for(0, 64), 1);
    EXPECT_EQ(stats::team_for(4'000'000, 64), 1);
    EXPECT_EQ(stats::team_for(9'000'000, 64), 4);
    EXPECT_EQ(stats::team_for(1'000'000'000, 6), 6);
}

TEST(Stats, ThreadsAreARanksShareOfTheCoresThatItMayUse) {
    EXPECT_EQ(fair_share({.own = 64, .shared = 64, .ranks = 4, .online = 64}), 16);  // not bound
    EXPECT_EQ(fair_share({.own = 2, .shared = 8, .ranks = 4, .online = 64}), 2);     // bound to cores
    EXPECT_EQ(fair_share({.own = 32, .shared = 64, .ranks = 8, .online = 64}), 8);   // to sockets
    EXPECT_EQ(fair_share({.own = 64, .shared = 64, .ranks = 1, .online = 64, .launched = 16}),
              4);  // MPI_COMM_SELF
    EXPECT_EQ(fair_share({.own = 2, .shared = 2, .ranks = 5, .online = 2}), 1);
}

// Trap: ADIOS2's range depends on where the NaN is.
TEST(Stats, NanIsCountedAndLeftOutWhereverItIs) {
    const float nan = std::nanf("");
    EXPECT_EQ(scanned<float>({nan, 1, 2})[0], (Range{1.0, 2.0, 2, 1}));
    EXPECT_EQ(scanned<float>({1, 2, nan})[0], (Range{1.0, 2.0, 2, 1}));
    EXPECT_EQ(scanned(std::vector<float>(100, -nan))[0], (Range{{}, {}, 0, 100}));
}

TEST(Stats, SixtyFourBitIntegersAreExact) {
    std::vector<std::uint64_t> values(50, UINT64_MAX - 2);
    values[17] = UINT64_MAX - 1;
    EXPECT_EQ(scanned(values)[0], (Range{UINT64_MAX - 2, UINT64_MAX - 1, 50, 0}));
    EXPECT_EQ(scanned<std::int64_t>({INT64_MAX, INT64_MIN})[0], (Range{INT64_MIN, INT64_MAX, 2, 0}));
}

TEST(Stats, NegativeZeroIsBelowPositiveZeroInAnyOrder) {
    for (const std::size_t place : {0U, 20U, 40U}) {
        std::vector<double> values(41, 0.0);
        values[place] = -0.0;
        Ranges ranges = scanned<double>({0.0});
        merge(ranges, scanned(values));
        EXPECT_TRUE(std::signbit(to_double(ranges[0].min)));
        EXPECT_FALSE(std::signbit(to_double(ranges[0].max)));
    }
}

#ifdef __SSE2__
TEST(Stats, DenormalsCountInAProgramThatFlushesThem) {
    const std::vector<std::complex<float>> singles(100, {0x1p-149F, -0x3p-149F});
    const std::vector<double> doubles(100, 0x2p-1074);
    const unsigned before = _mm_getcsr();
    _mm_setcsr(before | 0x8040U);  // as -ffast-math does
    const Ranges of_singles = scanned(singles);
    Ranges of_doubles = scanned<double>({0x3p-1074});
    merge(of_doubles, scanned(doubles));
    _mm_setcsr(before);
    EXPECT_EQ(of_singles, (Ranges{{{0x1p-149, 0x1p-149, 100, 0}, {-0x3p-149, -0x3p-149, 100, 0}}}));
    EXPECT_EQ(of_doubles[0], (Range{0x2p-1074, 0x3p-1074, 101, 0}));
}
#endif

}  // namespace
}  // namespace slabio::test
