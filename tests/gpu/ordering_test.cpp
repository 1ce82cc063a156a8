// The host's side of the transfers, against lazy_cuda.cpp.
#include <gtest/gtest.h>

#include <numeric>

#include "stats/device/cuda_device.hpp"

namespace slabio::stats {
namespace {

// Trap: cudaMemcpyAsync need not have read the list of strips when it returns.
TEST(Transfers, ScatteredValuesArriveRightHoweverLateTheStreamWorks) {
    constexpr std::size_t cell = sizeof(std::uint32_t);
    std::vector<std::uint32_t> memory(3 * piece_bytes / cell + 100);
    std::iota(memory.begin(), memory.end(), 0);
    const Stream stream = new_stream();
    const auto device = open_cuda_device(0);
    // With a cell in a run, a piece takes many lists; with a thousand, each piece has one.
    for (const std::size_t run : {1U, 1024U}) {
        const std::size_t runs = memory.size() / run;
        const auto start_of = [&](std::size_t number) { return (runs - 1 - number) * run; };
        std::vector<std::uint32_t> expected;
        for (std::size_t i = 0; i < runs * run; ++i) {
            expected.push_back(memory[start_of(i / run) + i % run]);
        }
        const auto walk = [&](std::size_t from, std::size_t size, const Errand::Visit& visit) {
            for (std::size_t number = from / cell / run; number < (from + size) / cell / run; ++number) {
                visit({reinterpret_cast<std::intptr_t>(&memory[start_of(number)]), 0, 1, run * cell});
            }
        };
        std::vector<std::uint32_t> arrived;
        const auto arrive = [&](const std::byte* values, std::size_t size) {
            const auto* first = reinterpret_cast<const std::uint32_t*>(values);
            arrived.insert(arrived.end(), first, first + size / cell);
        };
        device->run({expected.size() * cell, 0, walk, stream.get(), std::nullopt, arrive});
        EXPECT_TRUE(arrived == expected) << "in runs of " << run;
    }
}

}  // namespace
}  // namespace slabio::stats
