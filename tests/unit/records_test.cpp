#include <gtest/gtest.h>

#include "progress/frames.hpp"
#include "progress/label.hpp"
#include "progress/settle.hpp"
#include "progress/summary.hpp"
#include "support/checksum.hpp"
#include "support/expect_error.hpp"
#include "support/plain_array.hpp"

namespace slabio::test {
namespace {

using namespace detail;

Ledger ledger_of(std::vector<Record> records) {
    return {{{{"v", Type::float64, {100'000}}, true}}, std::move(records)};
}

Record written(std::size_t start, std::size_t count, double value, std::uint64_t epoch = 0, int rank = 0) {
    const Ranges ranges{{{value, value, count, 0}}};
    return {
        0,    {{start}, {count}}, Knowledge::exact, ranges, static_cast<std::uint64_t>(value), epoch, rank,
        start};
}

Summary settled(std::vector<Record> records, std::vector<Overlap>* overlaps = nullptr) {
    Ledger ledger = ledger_of(std::move(records));
    Unions unions;
    auto found = settle(ledger, unions);
    if (overlaps != nullptr) {
        *overlaps = std::move(found);
    }
    return summarise(ledger.records, ledger.table[0].shape, Triangle::none, unions);
}

Ledger many_records() {
    Ledger ledger = ledger_of({});
    for (std::size_t i = 0; i < 5000; ++i) {
        ledger.records.push_back(written(i, 1, static_cast<double>(i)));
    }
    return ledger;
}

std::vector<Record> salvaged(ByteSpan journal, const Ledger& like) {
    EntryReader entries(like.table);
    std::vector<Record> records;
    salvage_records(journal, 42, entries, records);
    return records;
}

TEST(Records, ChecksumIsXxh3) {
    EXPECT_EQ(checksum({}), 0x2D06800538D394C2);  // xxHash's published value for no bytes
}

TEST(Records, IndexReadsBackOnlyWholeAndWithItsOwnId) {
    const Ledger ledger = many_records();
    Bytes index = encode_index(ledger, 42);
    EXPECT_EQ(decode_index(index, 42).value().records, ledger.records);
    EXPECT_FALSE(decode_index(index, 43));
    EXPECT_FALSE(decode_index(std::span(index).first(index.size() - 8), 42));
    index[index.size() / 2] ^= std::byte{1};
    EXPECT_FALSE(decode_index(index, 42));
}

TEST(Records, TornFrameIsDroppedAndLaterOnesAreKept) {
    const Ledger ledger = many_records();
    Bytes journal;
    for (std::size_t i = 0; i < 3; ++i) {
        EntryWriter entries(ledger.table);
        entries.add(ledger.records[i]);
        Bytes frame = record_frames(entries, 42).at(0);
        std::fill(frame.begin() + 20, i == 1 ? frame.end() : frame.begin() + 20, std::byte{0});
        journal.insert(journal.end(), frame.begin(), frame.end());
    }
    EXPECT_EQ(salvaged(journal, ledger), (std::vector{ledger.records[0], ledger.records[2]}));
}

TEST(Records, MapIsStoredOnceAndARecordWhoseMapIsTornIsDropped) {
    std::vector<slabio::Run> runs;
    for (std::size_t i = 0; i < 40'000; ++i) {
        runs.push_back({2 * i + 1, 1});
    }
    Ledger ledger = ledger_of({written(0, 100'000, 1), written(0, 100'000, 2)});
    ledger.records[0].pattern = ledger.records[1].pattern = pattern_of(runs);
    EntryWriter entries(ledger.table);
    entries.add(ledger.records);
    const std::vector<Bytes> frames = record_frames(entries, 42);
    ASSERT_EQ(frames.size(), 2);
    EXPECT_TRUE(salvaged(frames[1], ledger).empty());

    // A killed run left the map's start, and the next run wrote all of it.
    Bytes journal = frames[0];
    for (const Bytes& frame : frames) {
        journal.insert(journal.end(), frame.begin(), frame.end());
    }
    const std::vector<Record> records = salvaged(journal, ledger);
    ASSERT_EQ(records.size(), 2);
    EXPECT_EQ(records[1].pattern->runs, runs);
}

TEST(Records, PatternOutsideItsBoxIsRefused) {
    for (const SharedPattern& pattern : {pattern_of(std::vector<slabio::Run>{{9, 2}}), pattern_of(Shape(2)),
                                         pattern_of(Shape(0)), pattern_of(Shape(3, 3))}) {
        Ledger ledger = ledger_of({written(0, 10, 1)});
        ledger.records[0].pattern = pattern;
        EXPECT_TRUE(
            throws(ErrorCode::bad_file, {"does not fit"}, [&] { decode_index(encode_index(ledger, 1), 1); }));
    }
}

TEST(Records, RecordOutsideItsVariableIsRefused) {
    const Bytes index = encode_index(ledger_of({written(99'999, 2, 1)}), 1);
    EXPECT_TRUE(throws(ErrorCode::bad_file, {"does not fit"}, [&] { decode_index(index, 1); }));
}

TEST(Records, LabelKeepsItsLengthAndRefusesLaterVersions) {
    EXPECT_EQ(to_text(Label{0xAB, FileState::open}), "slabio 2 00000000000000ab open    ");
    EXPECT_EQ(parse_label("slabio 1 00000000000000ab complete").state, FileState::complete);
    EXPECT_TRUE(throws(ErrorCode::unsupported, {"version 3"}, [] { parse_label("slabio 3 anything"); }));
    EXPECT_TRUE(throws(ErrorCode::bad_file, {"damaged"}, [] { parse_label("slabio 1 zz"); }));
}

TEST(Settle, WholeOverwriteKeepsStatisticsExact) {
    const Summary summary = settled({written(0, 10, 2, 1), written(2, 5, 99, 0)});
    EXPECT_EQ(summary.stats.quality, StatsQuality::exact);
    EXPECT_EQ(summary.stats.real, (Range{2.0, 2.0, 10, 0}));
}

TEST(Settle, PartialOverwriteLeavesBounds) {
    const Summary summary = settled({written(0, 10, 1, 0), written(2, 5, 3, 1)});
    EXPECT_EQ(summary.stats.quality, StatsQuality::bounds);
    EXPECT_EQ(summary.stats.real, (Range{1.0, 3.0, 10, 0}));
    EXPECT_EQ(summary.written_cells, 10);
}

TEST(Settle, RevokedCellsAreMissing) {
    Record revocation = written(4, 2, 0, 1);
    revocation.knowledge = Knowledge::revoked;
    EXPECT_EQ(settled({revocation, written(0, 10, 1)}).written,
              (std::vector<Region>{{{{0}, {4}}}, {{{6}, {4}}}}));
}

TEST(Settle, SuspendedChunkIsMissingUnlessItWasReinstated) {
    Record suspension = written(0, 4, 0, 0, 99);
    suspension.knowledge = Knowledge::suspended;
    Record lifted = suspension;
    lifted.knowledge = Knowledge::reinstated;
    EXPECT_EQ(settled({written(0, 10, 1), suspension}).written_cells, 6);
    EXPECT_EQ(settled({written(0, 10, 1), suspension, lifted}).written_cells, 10);
}

TEST(Settle, RaceIsReportedAndItsRangeAllowsForEitherWinner) {
    std::vector<Overlap> overlaps;
    const Summary summary = settled({written(0, 4, 1, 0, 0), written(0, 4, 5, 0, 2)}, &overlaps);
    ASSERT_EQ(overlaps.size(), 1);
    EXPECT_EQ(std::tuple(overlaps[0].rank, overlaps[0].other_rank, overlaps[0].same_values),
              std::tuple(0, 2, false));
    EXPECT_EQ(summary.stats.quality, StatsQuality::bounds);
    EXPECT_EQ(summary.stats.real, (Range{1.0, 5.0, 4, 0}));
}

TEST(Settle, RangeOfSomeBlocksIsNotPresentedAsTheWhole) {
    Record unscanned = written(5, 5, 0);
    unscanned.knowledge = Knowledge::stats_off;
    EXPECT_EQ(settled({written(0, 5, 1), unscanned}).stats.quality, StatsQuality::partial);
    EXPECT_EQ(settled({unscanned}).stats.quality, StatsQuality::absent);
}

}  // namespace
}  // namespace slabio::test
