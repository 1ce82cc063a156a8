#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include <array>
#include <slabio/schema.hpp>
#include <slabio/shape.hpp>

#include "geometry/region.hpp"
#include "journal/ranges.hpp"
#include "support/message.hpp"
#include "support/spool.hpp"

namespace slabio::detail {

/// What a record says of its box. The numbers are stored in files.
enum class RecordKind : std::uint8_t {
    revoked = 0,    ///< about to be overwritten: earlier records no longer hold here
    exact = 1,      ///< written, with these statistics
    bounds = 2,     ///< written; the statistics also take in cells that were overwritten
    stats_off = 3,  ///< written, and not scanned since `stats.level` was "off"
    on_host = 4,    ///< written from host memory, and not scanned since `stats.level` was "gpu_only"
    text = 5,       ///< written; characters have no statistics
    // Only format version 2 wrote these two.
    suspended = 6,   ///< a compressed chunk is being replaced: revoked, unless the next kind follows
    reinstated = 7,  ///< the replacement is durable; the rest of the record is that of the suspension
    outdated = 8,    ///< written; its statistics no longer held, and were dropped
    adopted = 9,     ///< written by another program, before `Mode::append`
};

constexpr bool is_suspension(RecordKind kind) {
    return kind == RecordKind::suspended || kind == RecordKind::reinstated;
}

constexpr bool has_ranges(RecordKind kind) {
    return kind == RecordKind::exact || kind == RecordKind::bounds;
}

/// Progress is recorded by region, so that a restart may use other ranks and other boxes.
struct Record {
    std::size_t variable = 0;  ///< a place in the file's `RecordedTable`
    Box box{};
    RecordKind kind = RecordKind::revoked;
    Ranges ranges{};
    std::optional<std::uint64_t> checksum{};  ///< XXH3 of its cells' values in C order

    // Which of two records is the later: the one after more collective calls or, on one rank, more puts.
    std::uint64_t epoch = 0;
    int rank = 0;
    std::uint64_t sequence = 0;

    SharedPattern pattern{};  ///< which cells of the box it is about; null: all

    [[nodiscard]] Region region() const { return {box, pattern}; }
    /// The greater is the later. The records of one put share it.
    [[nodiscard]] std::array<std::uint64_t, 3> stamp() const {
        return {epoch, static_cast<std::uint64_t>(rank), sequence};
    }

    friend bool operator==(const Record&, const Record&) = default;
};

/// What takes a record's place in a later `epoch`: one that makes its cells missing, or one that keeps them.
inline Record revocation_of(const Record& record, std::uint64_t epoch) {
    return {.variable = record.variable, .box = record.box, .epoch = epoch, .pattern = record.pattern};
}
inline Record without_statistics(const Record& record, std::uint64_t epoch) {
    Record result = revocation_of(record, epoch);
    result.kind = has_ranges(record.kind) ? RecordKind::outdated : record.kind;
    result.checksum = record.checksum;
    return result;
}

struct RecordedVariable : AnyVariable {
    /// Whether the attribute `actual_range` is slabio's to write, not the program's.
    bool owns_range = false;
    bool has_steps = false;  ///< then its shape starts with 0
    bool is_declared_unsigned = false;
    bool is_growing = false;  ///< then too
    bool is_late = false;     ///< it was added after the file was created. All such come last.
    /// The names of its dimensions, if the file's own metadata lacks them.
    std::optional<std::vector<std::string>> dimensions{};
    /// The statistics of records from earlier epochs are outdated, since other values are masked now.
    std::uint64_t statistics_epoch = 0;
    std::size_t significant_bits = 0;  ///< that writers round its values to; 0: they do not
    bool is_masked = false;

    [[nodiscard]] bool grows() const { return has_steps || is_growing; }
    /// The type that its statistics have.
    [[nodiscard]] Type range_type() const;
};

/// The variables that records refer to.
using RecordedTable = std::vector<RecordedVariable>;
inline constexpr std::size_t most_variables = 1'000'000;

/// A variable's shape as the table has it.
Shape recorded_shape(const VariableDefinition& variable);
/// The entry for a new variable.
RecordedVariable entry_for(const VariableDefinition& variable, bool has_scales = true);
/// The table for a new file.
RecordedTable table_of(const Schema& schema, bool has_scales = true);
void check_variable_count(std::size_t count);

void encode(Encoder& encoder, const RecordedVariable& variable);
RecordedVariable decode_recorded_variable(Decoder& decoder);
void encode(Encoder& encoder, const RecordedTable& table);
RecordedTable decode_table(Decoder& decoder);

template <>
struct MessageForm<RecordedTable> {
    static void put(Encoder& encoder, const RecordedTable& table) { encode(encoder, table); }
    static RecordedTable take(Decoder& decoder) { return decode_table(decoder); }
};

/// How many steps and rows count. Until it is closed, the file may have more or fewer.
struct StepCount {
    std::size_t steps = 0;
    std::uint64_t epoch = 0;   ///< of two, the later holds
    std::uint64_t serial = 0;  ///< orders those of one epoch; 0 if there are no `rows`
    /// For a variable of each growing dimension. One that has none counts all rows that the file has.
    std::map<std::size_t, std::size_t> rows{};

    friend bool operator==(const StepCount&, const StepCount&) = default;
};

/// A length that `append` gave a variable's dimension. It counts without a checkpoint once all its rows are
/// written.
struct AppendedRows {
    std::size_t variable;
    std::size_t length;

    friend bool operator<(const AppendedRows& a, const AppendedRows& b) {
        return std::pair(a.variable, a.length) < std::pair(b.variable, b.length);
    }
};

/// Says that the program puts the cells of a step more than once. So having all of them does not end one.
struct RepeatedSteps {};

/// How far a file's variables have grown.
struct StoredLengths {
    StoredLengths(std::size_t step_count = 0) : steps(step_count) {}

    [[nodiscard]] Shape shape_of(const RecordedTable& table, std::size_t variable) const;

    std::size_t steps;
    std::map<std::size_t, std::size_t> rows;  ///< by growing variable
};

/// All that a file's records say, as it is stored.
struct Ledger {
    RecordedTable table;
    std::string fingerprint{};
    Spool parts{};                   ///< of a stream of entries; each fits a frame
    std::set<std::uint64_t> late{};  ///< see definitions.hpp
};

}  // namespace slabio::detail
