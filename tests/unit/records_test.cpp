#include <gtest/gtest.h>
#include <xxhash.h>

#include "journal/index_builder.hpp"
#include "journal/journal_reader.hpp"
#include "journal/label.hpp"
#include "support/checksum.hpp"
#include "support/expect_error.hpp"
#include "support/extracts.hpp"
#include "support/plain_array.hpp"

namespace slabio::test {
namespace {

using namespace detail;

const RecordedTable one_variable{{{"v", Type::float64, {100'000}}, true}};

Ledger ledger_of(const std::vector<Record>& records) {
    EntryWriter entries(one_variable);
    entries.add(records);
    return {one_variable, "run 7", entries.take_parts()};
}

std::vector<Record> records_in(const Ledger& ledger) {
    std::vector<Record> records;
    EntryReader entries(ledger.table);
    ledger.parts.for_each(
        [&](ByteSpan part) { entries.read(part, [&](const Record& record) { records.push_back(record); }); });
    return records;
}

Record written(std::size_t start, std::size_t count, double value, std::uint64_t epoch = 0, int rank = 0) {
    const Ranges ranges{{{value, value, count, 0}}};
    return {
        0,    {{start}, {count}}, RecordKind::exact, ranges, static_cast<std::uint64_t>(value), epoch, rank,
        start};
}

Summary audited(const std::vector<Record>& records, std::vector<Overlap>* overlaps = nullptr) {
    IndexBuilder index(one_variable, "", {Triangle::none});
    index.add(ledger_of(records).parts, 0);
    auto found = index.resolve_overlaps();
    if (overlaps != nullptr) {
        *overlaps = std::move(found);
    }
    return index.summary(0, one_variable[0].shape);
}

std::vector<Record> many_records() {
    std::vector<Record> records;
    for (std::size_t i = 0; i < 50'000; ++i) {
        records.push_back(written(i, 1, static_cast<double>(i)));
    }
    return records;
}

JournalContents salvaged(const std::vector<Bytes>& frames) {
    Bytes journal = encode_index({one_variable}, 42);
    for (const Bytes& frame : frames) {
        journal.insert(journal.end(), frame.begin(), frame.end());
    }
    return scan_journal(extract_of(journal), 42, std::identity()).value();
}

TEST(Records, ChecksumIsXxh3) {
    EXPECT_EQ(checksum({}), 0x2D06800538D394C2);  // xxHash's published value for no bytes
    Bytes bytes(200'000);
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        bytes[i] = static_cast<std::byte>(i * i % 251);
    }
    // The packaged library is compiled for another instruction set.
    for (const std::size_t size : {1U, 240U, 241U, 1024U, 1025U, 65'536U, 199'999U}) {
        const ByteSpan part = std::span(bytes).subspan(1, size);
        EXPECT_EQ(checksum(part, 42), XXH3_64bits_withSeed(part.data(), size, 42)) << size;
        RunningChecksum running;
        running.add(part.first(size / 3));
        running.add(part.subspan(size / 3));
        EXPECT_EQ(running.value(), XXH3_64bits(part.data(), size)) << size;
    }
}

TEST(Records, IndexReadsBackOnlyWholeAndWithItsOwnId) {
    const std::vector<Record> records = many_records();
    Bytes index = encode_index(ledger_of(records), 42);
    EXPECT_EQ(records_in(decode_index(extract_of(index), 42).value()), records);
    EXPECT_EQ(decode_index(extract_of(index), 42).value().fingerprint, "run 7");
    EXPECT_FALSE(decode_index(extract_of(index), 43));
    EXPECT_FALSE(decode_index(extract_of(std::span(index).first(index.size() - 8)), 42));
    index[index.size() / 2] ^= std::byte{1};
    EXPECT_FALSE(decode_index(extract_of(index), 42));
}

TEST(Records, TornFrameIsDroppedAndLaterOnesAreKept) {
    const std::vector<Record> records = many_records();
    std::vector<Bytes> frames;
    for (std::size_t i = 0; i < 3; ++i) {
        EntryWriter entries(one_variable);
        entries.add(records[i]);
        frames.push_back(record_frames(entries, 42).at(0));
        frames.emplace_back(8 * i);
    }
    EXPECT_FALSE(salvaged(frames).dropped_bytes);
    std::fill(frames[2].begin() + 20, frames[2].end(), std::byte{0});
    EXPECT_EQ(records_in(salvaged(frames).ledger), (std::vector{records[0], records[2]}));
    EXPECT_TRUE(salvaged(frames).dropped_bytes);
}

TEST(Records, MapIsStoredOnceAndARecordWhoseMapIsTornIsDropped) {
    std::vector<slabio::Run> runs;
    for (std::size_t i = 0; i < 40'000; ++i) {
        runs.push_back({2 * i + 1, 1});
    }
    std::vector<Record> records{written(0, 100'000, 1), written(0, 100'000, 2)};
    records[0].pattern = records[1].pattern = pattern_of(runs);
    EntryWriter entries(one_variable);
    entries.add(records);
    const std::vector<Bytes> frames = record_frames(entries, 42);
    ASSERT_EQ(frames.size(), 2);
    EXPECT_TRUE(records_in(salvaged({frames[1]}).ledger).empty());

    // A killed run left the map's start, and the next run wrote all of it.
    records = records_in(salvaged({frames[0], frames[0], frames[1]}).ledger);
    ASSERT_EQ(records.size(), 2);
    EXPECT_EQ(records[1].pattern->runs, runs);
}

TEST(Records, PatternOutsideItsBoxIsRefused) {
    for (const SharedPattern& pattern : {pattern_of(std::vector<slabio::Run>{{9, 2}}), pattern_of(Shape(2)),
                                         pattern_of(Shape(0)), pattern_of(Shape(3, 3))}) {
        Record record = written(0, 10, 1);
        record.pattern = pattern;
        EXPECT_TRUE(throws(ErrorCode::bad_file, {"does not fit"}, [&] { audited({record}); }));
    }
}

TEST(Records, RecordOutsideItsVariableIsRefused) {
    EXPECT_TRUE(throws(ErrorCode::bad_file, {"does not fit"}, [&] { audited({written(99'999, 2, 1)}); }));
}

TEST(Records, LabelKeepsItsLengthAndRefusesLaterVersions) {
    EXPECT_EQ(to_text(Label{0xAB, FileState::open}), "slabio 5 00000000000000ab open    ");
    EXPECT_EQ(parse_label("slabio 1 00000000000000ab complete").value().state, FileState::complete);
    EXPECT_TRUE(throws(ErrorCode::unsupported, {"version 6"}, [] { parse_label("slabio 6 anything"); }));
    EXPECT_FALSE(parse_label("slabio 1 zz"));
}

TEST(Settle, WholeOverwriteKeepsStatisticsExact) {
    const Summary summary = audited({written(0, 10, 2, 1), written(2, 5, 99, 0)});
    EXPECT_EQ(summary.stats.quality, StatsQuality::exact);
    EXPECT_EQ(summary.stats.real, (Range{2.0, 2.0, 10, 0}));
}

TEST(Settle, PartialOverwriteLeavesBounds) {
    const Summary summary = audited({written(0, 10, 1, 0), written(2, 5, 3, 1)});
    EXPECT_EQ(summary.stats.quality, StatsQuality::bounds);
    EXPECT_EQ(summary.stats.real, (Range{1.0, 3.0, 10, 0}));
    EXPECT_EQ(summary.written_cells, 10);
}

TEST(Settle, RevokedCellsAreMissing) {
    Record revocation = written(4, 2, 0, 1);
    revocation.kind = RecordKind::revoked;
    EXPECT_EQ(audited({revocation, written(0, 10, 1)}).written,
              (std::vector<Region>{{{{0}, {4}}}, {{{6}, {4}}}}));
}

TEST(Settle, SuspendedChunkIsMissingUnlessItWasReinstated) {
    Record suspension = written(0, 4, 0, 0, 99);
    suspension.kind = RecordKind::suspended;
    Record lifted = suspension;
    lifted.kind = RecordKind::reinstated;
    EXPECT_EQ(audited({written(0, 10, 1), suspension}).written_cells, 6);
    EXPECT_EQ(audited({written(0, 10, 1), suspension, lifted}).written_cells, 10);
}

TEST(Settle, RaceIsReportedAndItsRangeAllowsForEitherWinner) {
    std::vector<Overlap> overlaps;
    const Summary summary = audited({written(0, 4, 1, 0, 0), written(0, 4, 5, 0, 2)}, &overlaps);
    ASSERT_EQ(overlaps.size(), 1);
    EXPECT_EQ(std::tuple(overlaps[0].rank, overlaps[0].other_rank, overlaps[0].same_values),
              std::tuple(0, 2, false));
    EXPECT_EQ(summary.stats.quality, StatsQuality::bounds);
    EXPECT_EQ(summary.stats.real, (Range{1.0, 5.0, 4, 0}));
}

TEST(Settle, RangeOfSomeBlocksIsNotPresentedAsTheWhole) {
    Record unscanned = written(5, 5, 0);
    unscanned.kind = RecordKind::stats_off;
    EXPECT_EQ(audited({written(0, 5, 1), unscanned}).stats.quality, StatsQuality::partial);
    EXPECT_EQ(audited({unscanned}).stats.quality, StatsQuality::absent);
}

}  // namespace
}  // namespace slabio::test
