// Whatever bytes a journal or an index has, its reader gives records that fit, or an error.
#include <gtest/gtest.h>

#include <cstdlib>

#include "journal/index_builder.hpp"
#include "journal/journal_reader.hpp"
#include "support/checksum.hpp"
#include "support/extracts.hpp"
#include "support/plain_array.hpp"
#include "support/visit_type.hpp"

namespace slabio::test {
namespace {

using namespace detail;

constexpr std::uint64_t fuzzed_id = 42;
constexpr std::size_t fuzzed_steps = 3;

const RecordedTable fuzzed_table{{{"matrix", Type::complex64, {30, 30}}},
                                 {{"field", Type::int16, {0, 8, 8}}, true, true},
                                 {{"scalar", Type::float64, {}}}};

/// Every kind of entry, with overlaps and revocations.
Bytes sound_index() {
    const Ranges reals{{{1.0, 2.0, 4, 1}, {0.0, 1.0, 5, 0}}};
    const Ranges integers{{{std::int64_t{-3}, std::int64_t{3}, 2, 0}}};
    const Box step{{1, 0, 0}, {1, 8, 8}};
    EntryWriter entries(fuzzed_table);
    entries.add(StepCount{2, 4});
    entries.add(std::vector<Record>{
        {0, {{0, 0}, {20, 10}}, RecordKind::exact, reals, 7},
        {0, {{20, 0}, {9, 29}}, RecordKind::bounds, reals, {}, 1, 1, 0, pattern_of(Shape(4, 2))},
        {0, {{5, 5}, {3, 3}}, RecordKind::revoked, {}, {}, 2},
        {0, {{0, 0}, {4, 4}}, RecordKind::suspended, {}, {}, 3},
        {1, step, RecordKind::exact, integers, 9, 0, 0, 0,
         pattern_of(std::vector<slabio::Run>{{1, 2}, {9, 30}})},
        {1, {{0, 0, 0}, {1, 8, 4}}, RecordKind::stats_off},
        {2, {}, RecordKind::exact, reals, 1}});
    return encode_index({fuzzed_table, "fingerprint", entries.take_parts()}, fuzzed_id);
}

void mutate(Bytes& bytes, Dice& dice) {
    const std::size_t at = dice.between(0, bytes.size() - 1);
    const std::size_t length = std::min(dice.between(1, 12), bytes.size() - at);
    switch (dice.between(0, 5)) {
        case 0:
            std::fill_n(&bytes[at], length, std::byte{0xFF});  // the start of a huge number
            break;
        case 1:
            std::memmove(&bytes[at], &bytes[dice.between(0, bytes.size() - length)], length);
            break;
        case 2:
            bytes[at] = static_cast<std::byte>(dice.between(0, 9));
            break;
        case 3:
            bytes.resize(dice.between(0, 9) == 0 ? at + 1 : bytes.size());
            break;
        default:
            bytes[at] ^= static_cast<std::byte>(1U << dice.between(0, 7));
    }
}

/// Gives each frame its checksum again, so that the damage gets past that.
void mend_checksums(Bytes& bytes) {
    for (std::size_t at = 0; at + 16 < bytes.size();) {
        const std::size_t length =
            std::min<std::size_t>(load<std::uint32_t>(&bytes[at + 4]), bytes.size() - at - 16);
        const std::uint64_t sum = checksum(std::span(bytes).subspan(at + 16, length), fuzzed_id);
        std::memcpy(&bytes[at + 8], &sum, sizeof sum);
        at += round_up(16 + length, 8);
    }
}

/// As a reader does: records count only for variables that the file has just so.
void check_that_records_fit(Ledger ledger) {
    std::vector<std::optional<Triangle>> triangles(ledger.table.size());
    for (std::size_t i = 0; i < std::min(triangles.size(), fuzzed_table.size()); ++i) {
        if (ledger.table[i].shape == fuzzed_table[i].shape &&
            ledger.table[i].has_steps == fuzzed_table[i].has_steps) {
            triangles[i] = i == 0 ? Triangle::lower : Triangle::none;
        }
    }
    IndexBuilder index(ledger.table, "", triangles);
    index.add(std::move(ledger.parts), fuzzed_steps);
    index.resolve_overlaps();
    for (std::size_t i = 0; i < triangles.size(); ++i) {
        if (triangles[i]) {
            const Shape shape = i == 1 ? Shape(fuzzed_steps, 8, 8) : fuzzed_table[i].shape;
            const Summary summary = index.summary(i, shape);
            EXPECT_LE(summary.written_cells, summary.wanted_cells);
            EXPECT_TRUE(
                std::ranges::all_of(summary.written, [&](auto& region) { return fits(region.box, shape); }));
        }
    }
}

TEST(Fuzz, JournalAndIndexGiveRecordsThatFitOrAnError) {
    const char* effort = std::getenv("TEST_EFFORT");
    const Bytes sound = sound_index();
    std::size_t accepted = 0;
    std::size_t refused = 0;
    Dice dice(1);
    for (std::size_t left = 30'000 * (effort != nullptr ? std::stoul(effort) : 1); left > 0 && !HasFailure();
         --left) {
        SCOPED_TRACE(left);
        Bytes bytes = sound;
        for (std::size_t changes = dice.between(1, 3); changes > 0; --changes) {
            mutate(bytes, dice);
        }
        if (left % 8 != 0) {
            mend_checksums(bytes);
        }
        try {
            const auto index = decode_index(extract_of(bytes), fuzzed_id);
            if (const auto journal = scan_journal(extract_of(bytes), fuzzed_id, std::identity())) {
                check_that_records_fit(index.value_or(journal->ledger));
                ++accepted;
            }
        } catch (const Error& error) {
            EXPECT_EQ(error.code(), ErrorCode::bad_file) << error.what();
            ++refused;
        }
    }
    EXPECT_GT(accepted, 3000);
    EXPECT_GT(refused, 3000);
}

TEST(Fuzz, GarbageOfAnySizeIsReadThroughASmallWindow) {
    const Bytes start = sound_index();
    std::size_t largest = 0;
    const Extract garbage{64 * mebibyte, [&](std::size_t offset, std::span<std::byte> bytes) {
                              largest = std::max(largest, bytes.size());
                              std::ranges::fill(bytes, std::byte{'S'});
                              std::copy_n(start.begin(), offset == 0 ? start.size() : 0, bytes.begin());
                          }};
    EXPECT_TRUE(scan_journal(garbage, fuzzed_id, std::identity()).value().dropped_bytes);
    EXPECT_TRUE(decode_index(garbage, fuzzed_id));
    EXPECT_LE(largest, mebibyte);
}

}  // namespace
}  // namespace slabio::test
