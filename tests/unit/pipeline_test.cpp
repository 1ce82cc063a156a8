// The parts under the commit pipeline: its memory, its threads, and the chunks' addresses.
#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <map>

#include "formats/address_map.hpp"
#include "support/arena.hpp"
#include "support/plain_array.hpp"
#include "transport/io_threads.hpp"

namespace slabio::test {
namespace {

using namespace detail;

TEST(Arenas, BlocksAreAlignedNeverOverlapAndAllComeBack) {
    constexpr std::size_t capacity = 1U << 16U;
    Arena arena(capacity);
    Dice dice(3);
    std::map<std::byte*, std::pair<SharedBytes, std::size_t>> blocks;
    std::size_t refusals = 0;
    for (int turn = 0; turn < 5000; ++turn) {
        const std::size_t bytes = dice.between(1, 5000);
        const std::size_t alignment = std::size_t{1} << dice.between(0, 12);
        const std::size_t phase = dice.between(0, alignment - 1);
        const SharedBytes block = arena.take(bytes, alignment, phase);
        if (!block) {
            ++refusals;
            blocks.erase(std::next(blocks.begin(), static_cast<long>(dice.between(0, blocks.size() - 1))));
            continue;
        }
        ASSERT_EQ(reinterpret_cast<std::uintptr_t>(block.get()) % alignment, phase);
        ASSERT_TRUE(arena.holds(block.get()) && arena.holds(block.get() + bytes - 1));
        const auto at = blocks.emplace(block.get(), std::pair(block, bytes)).first;
        ASSERT_TRUE(at == blocks.begin() || std::prev(at)->first + std::prev(at)->second.second <= at->first);
        ASSERT_TRUE(std::next(at) == blocks.end() || at->first + bytes <= std::next(at)->first);
    }
    EXPECT_GT(refusals, 0);
    blocks.clear();
    EXPECT_NE(arena.take(capacity), nullptr);
}

TEST(AddressMaps, RegularChunksTakeOneRunAndACompressedOneMayMove) {
    std::vector<ChunkRun> runs;
    for (std::uint64_t chunk = 0; chunk < 1000; ++chunk) {
        append(runs, {0, chunk, 4096 + 100 * chunk + (chunk < 600 ? 0 : 7)});
    }
    EXPECT_EQ(runs.size(), 2);
    AddressMap addresses;
    std::ranges::for_each(runs, [&](const ChunkRun& run) { addresses.add(run); });
    EXPECT_EQ(addresses.find(0, 599).value().address, 4096 + 59'900);
    EXPECT_EQ(addresses.find(0, 600).value().address, 4096 + 60'007);
    EXPECT_FALSE(addresses.find(0, 1000) || addresses.find(1, 0));
    addresses.add({1, 5, 300, 1, 0, 20, 1});
    EXPECT_EQ(addresses.add({1, 5, 900, 1, 0, 25, 3}).value().address, 300);
    EXPECT_EQ(addresses.add({1, 5, 600, 1, 0, 25, 2}).value().address, 600);
    EXPECT_EQ(addresses.find(1, 5).value().address, 900);
    EXPECT_FALSE(addresses.find(1, 6));
}

TEST(IoThreadsOrder, OverlappingWritesKeepTheirOrderAndTasksTheirPlace) {
    IoThreads threads([] {}, [] { return false; });
    Dice dice(1);
    std::array<std::atomic<int>, 8> cells{};
    std::array<int, 8> expected{};
    std::atomic<int> barrier = 0;
    std::atomic<int> faults = 0;
    int barriers = 0;
    for (int turn = 1; turn <= 3000; ++turn) {
        const std::size_t cell = dice.between(0, 7);
        threads.write(cell, cell + 1, [&, cell, turn, barriers, before = expected.at(cell)] {
            faults += cells.at(cell).exchange(turn) != before || barrier < barriers ? 1 : 0;
        });
        expected.at(cell) = turn;
        if (turn % 7 == 0) {
            threads.after_writes([&, cell, turn] { faults += cells.at(cell) < turn ? 1 : 0; });
        } else if (turn % 11 == 0) {
            threads.between_writes([&, number = ++barriers] { barrier = number; });
        }
    }
    threads.wait_for_writes(threads.writes_queued());
    threads.wait_for_tasks(threads.tasks_queued());
    EXPECT_EQ(faults, 0);
    EXPECT_TRUE(std::equal(cells.begin(), cells.end(), expected.begin()));
}

TEST(IoThreadsOrder, FailedWriteDropsTheTasksBehindIt) {
    std::promise<void> told;
    std::promise<void> queued;
    bool has_committed = false;
    IoThreads threads([&] { told.set_value(); }, [] { return false; });
    threads.write(0, 1, [&] {
        queued.get_future().wait();
        throw std::runtime_error("the disk is full");
    });
    const IoThreads::Ticket commit = threads.after_writes([&] { has_committed = true; });
    queued.set_value();
    EXPECT_THROW(threads.wait_for_tasks(commit), std::runtime_error);
    told.get_future().wait();
    EXPECT_FALSE(has_committed);
    EXPECT_THROW(threads.write(5, 6, [] {}), std::runtime_error);
}

}  // namespace
}  // namespace slabio::test
