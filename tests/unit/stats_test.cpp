#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <cstring>
#include <limits>

#include "stats/scan.hpp"
#include "support/plain_array.hpp"
#include "support/visit_type.hpp"

namespace slabio::test {
namespace {

using namespace detail;

template <class T>
Ranges scanned(const std::vector<T>& values, std::size_t threads = 1) {
    return scan(type_of<T>, std::as_bytes(std::span(values)).data(), values.size(), nullptr, threads);
}

template <class T>
Range plain_range(const std::vector<T>& numbers, std::size_t first, std::size_t step, T fill) {
    Range range;
    for (std::size_t i = first; i < numbers.size(); i += step) {
        const Number number = static_cast<Wide<T>>(numbers[i]);
        if (std::isnan(to_double(number))) {
            ++range.nan_count;
        } else if (numbers[i] != fill) {
            range.min = range.count == 0 || number < range.min ? number : range.min;
            range.max = range.count++ == 0 || number > range.max ? number : range.max;
        }
    }
    return range;
}

template <class T>
void compare_with_a_loop(Type type, Dice& dice) {
    using Limits = std::numeric_limits<T>;
    const T fill = 7;
    const std::vector<T> rare{Limits::lowest(),    Limits::max(),      Limits::denorm_min(),
                              Limits::quiet_NaN(), Limits::infinity(), fill};
    const std::size_t parts = is_complex(type) ? 2 : 1;
    const std::size_t count = dice.between(0, 300);
    std::vector<T> numbers(count * parts);
    for (T& number : numbers) {
        number = dice.between(0, 99) == 0 ? rare[dice.between(0, rare.size() - 1)]
                                          : static_cast<T>(static_cast<long>(dice.between(0, 2000)) - 1000);
    }
    const std::size_t misalignment = dice.between(0, 63);
    std::vector<std::byte> bytes(misalignment + 1);
    const auto raw = std::as_bytes(std::span(numbers));
    bytes.insert(bytes.begin() + static_cast<std::ptrdiff_t>(misalignment), raw.begin(), raw.end());

    const Ranges ranges = scan(type, &bytes[misalignment], count, reinterpret_cast<const std::byte*>(&fill));
    EXPECT_EQ(ranges[0], plain_range(numbers, 0, parts, fill)) << to_string(type);
    EXPECT_EQ(ranges[1], parts == 2 ? plain_range(numbers, 1, parts, fill) : Range()) << to_string(type);
}

TEST(Stats, EveryInstructionSetAgreesWithALoopForEveryType) {
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
        SCOPED_TRACE(hwy::TargetName(target));
        hwy::SetSupportedTargetsForTest(target);
        Dice dice(1);
        for (std::size_t trial = 0; trial < 1200; ++trial) {
            const auto type = static_cast<Type>(trial % 12);
            visit_part(type, [&]<class T>(T) { compare_with_a_loop<T>(type, dice); });
        }
    }
    hwy::SetSupportedTargetsForTest(0);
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

TEST(Stats, ThreadsSeeEveryValueOnce) {
    std::vector<std::complex<float>> values(1'500'001, {1, 2});
    values.front() = {-5, std::nanf("")};
    values.back() = {9, -3};
    for (const std::size_t threads : {1U, 2U, 5U}) {
        EXPECT_EQ(scanned(values, threads), (Ranges{{{-5.0, 9.0, 1'500'001, 0}, {-3.0, 2.0, 1'500'000, 1}}}));
    }
}

}  // namespace
}  // namespace slabio::test
