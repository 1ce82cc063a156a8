// How many records are kept in little memory.
#include <gtest/gtest.h>
#include <malloc.h>

#include <map>

#include "journal/recorder.hpp"
#include "journal/settling.hpp"
#include "support/plain_array.hpp"
#include "support/spool.hpp"

namespace slabio::test {
namespace {

using namespace detail;

TEST(ManyRecords, TakeARankAHundredBytesEachAtMost) {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "the sanitizer has a heap of its own";
#endif
    constexpr std::size_t side = 400;
    const RecordedTable table{{{"kernel", Type::complex64, {96 * side, 96 * side}}}};
    const auto heap = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
    const std::size_t before = heap();
    Recorder recorder(table, 1, 99'999);
    for (std::size_t i = 0; i < side * side; ++i) {
        recorder.add(0, {{{i / side * 96, i % side * 96}, {96, 96}}});
    }
    EXPECT_LE(heap() - before, 100 * side * side);

    // A fence leaves only their union.
    recorder.learn(recorder.merge_deltas(recorder.take_delta()));
    EXPECT_EQ(recorder.known(0).regions(), std::vector{Region{whole(table[0].shape)}});
    EXPECT_LE(heap() - before, 100 * side * side / 10);
}

TEST(ManyRecords, BoxesKeepIndicesBeyond32Bits) {
    const std::vector<Box> boxes{{{1, 2}, {3, 4}}, {{std::size_t{1} << 40U, 0}, {2, 1}}, {{5, 6}, {7, 8}}};
    CellSet coverage;
    for (const Box& box : boxes) {
        coverage.insert({box});
    }
    EXPECT_TRUE(std::ranges::all_of(boxes, [&](const Box& box) { return coverage.surely_covers(box); }));
    EXPECT_FALSE(coverage.may_overlap({{0, 0}, {2, 1}}));
}

TEST(ManyRecords, SettleInBandsAsTheyDoAtOnce) {
    const RecordedTable table{{{"a", Type::character, {60, 60}}}, {{"b", Type::character, {3, 500}}}};
    Dice dice(11);
    std::vector<Record> records;
    for (std::size_t i = 0; i < 1500; ++i) {
        Record record{.variable = dice.between(0, 1),
                      .kind = dice.between(0, 5) == 0 ? RecordKind::revoked : RecordKind::text,
                      .checksum = i,
                      .epoch = i / 40,
                      .rank = static_cast<int>(dice.between(0, 2)),
                      .sequence = i};
        for (const std::size_t length : table[record.variable].shape) {
            record.box.count.push_back(dice.between(1, std::min<std::size_t>(length, i % 100 == 0 ? 40 : 4)));
            record.box.start.push_back(dice.between(0, length - record.box.count[record.box.start.size()]));
        }
        records.push_back(record);
    }
    const auto settled = [&](std::size_t band_records) {
        std::size_t passes = 0;
        std::map<std::pair<std::size_t, std::size_t>, std::pair<std::uint64_t, bool>> cells;
        const auto keep = [&](const Record& record) {
            for (const std::size_t cell : flat_cells(table[record.variable].shape, record.box)) {
                EXPECT_TRUE(
                    cells.try_emplace({record.variable, cell}, record.sequence, record.checksum.has_value())
                        .second);
            }
        };
        const auto for_each_record = [&](auto& visit) {
            ++passes;
            std::ranges::for_each(records, visit);
        };
        const bool has_races = !settle(table, for_each_record, keep, band_records).empty();
        return std::tuple(cells, has_races, passes);
    };
    const auto [cells, has_races, passes] = settled(SIZE_MAX / 128);
    const auto [banded_cells, has_banded_races, banded_passes] = settled(1);
    EXPECT_EQ(banded_cells, cells);
    EXPECT_TRUE(has_races && has_banded_races);
    EXPECT_GT(banded_passes, passes + 8);
}

TEST(ManyRecords, SpoolKeepsItsOrderBeyondWhatItHoldsInMemory) {
    std::size_t scratch_files = 0;
    Spool spool([&] { return ++scratch_files, PosixFile::in_memory(); });
    Spool more = spool.another();
    for (std::size_t i = 0; i < 20; ++i) {
        (i < 10 ? spool : more).add(Bytes(mebibyte + i, static_cast<std::byte>(i)));
    }
    spool.add(std::move(more));
    spool.keep_only([](std::size_t number) { return number % 2 == 1; });
    EXPECT_EQ(scratch_files, 2);
    const std::vector<Bytes> parts = std::move(spool).take();
    ASSERT_EQ(parts.size(), 10);
    for (std::size_t i = 1; i < 20; i += 2) {
        EXPECT_TRUE(parts[i / 2] == Bytes(mebibyte + i, static_cast<std::byte>(i))) << i;
    }
}

}  // namespace
}  // namespace slabio::test
