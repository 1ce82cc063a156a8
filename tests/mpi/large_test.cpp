// Trap: over 2 GiB from one rank, at once or in sum, is refused or silently cut short.
#include <algorithm>

#include "mpi/fixture.hpp"

namespace slabio::test {
namespace {

class Large : public FileTest {};

INSTANTIATE_TEST_SUITE_P(Formats, Large, all_formats(), format_name);

TEST_P(Large, OverTwoGibibytesFromOneRankAreWrittenWholeOnEveryRoute) {
    constexpr std::size_t rows = 2200;
    constexpr std::size_t columns = (1U << 20U) + 7;
    const auto variable = define<std::uint8_t>("v", {rows, columns});
    std::vector<std::uint8_t> values(rank() == 0 ? rows * columns : 0);
    const auto is_right = [&] {
        std::size_t flat = 0;
        return std::ranges::all_of(
            values, [&](std::uint8_t value) { return value == value_at<std::uint8_t>(flat++); });
    };
    for (std::size_t flat = 0; flat < values.size(); ++flat) {
        values[flat] = value_at<std::uint8_t>(flat);
    }
    Batch at_once;
    Batch in_sum;
    if (rank() == 0) {
        at_once.add(variable, whole(variable.shape), values);
        in_sum.add(variable, {{0, 0}, {rows, 1000}}, strided(values.data(), {rows, 1000}, {columns, 1}));
        in_sum.add(variable, {{0, 1000}, {rows, columns - 1000}},
                   strided(&values[1000], {rows, columns - 1000}, {columns, 1}));
    }
    for (const Route route : {Route::automatic, Route::exchange, Route::collective}) {
        Writer writer = open({.write = {.route = route}});
        if (route != Route::automatic) {
            writer.put_all(route == Route::exchange ? in_sum : at_once);
        } else if (rank() == 0) {
            writer.put(variable, whole(variable.shape), values);
        }
        EXPECT_TRUE(writer.close().complete);

        std::ranges::fill(values, 0);
        const Reader reader = read();
        if (route == Route::exchange) {
            reader.get_all(in_sum);
        } else if (rank() == 0 && route == Route::automatic) {
            reader.get(variable, whole(variable.shape), values);
        } else if (rank() == 0) {
            stock_read(path, "v", values.data());
        }
        EXPECT_TRUE(is_right());
        barrier();
    }
}

}  // namespace
}  // namespace slabio::test
