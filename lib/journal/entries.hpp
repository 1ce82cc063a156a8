#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "formats/address_map.hpp"
#include "journal/record.hpp"
#include "support/arithmetic.hpp"

namespace slabio::detail {

// Records as bytes, in files and between ranks (docs/format.md). A map's runs come once in a stream of
// entries, before the first record that has them, so a writer and its reader last as long as their stream.

/// A part of a stream ends with the entry that brings it to this size.
inline constexpr std::size_t part_bytes = 52 * kibibyte;
inline constexpr std::size_t entry_bytes_limit = 11 * kibibyte;

/// Beyond this, a stream between ranks starts anew, so that maps which are no longer used can go.
inline constexpr std::size_t most_runs_a_stream = 1U << 20U;

void encode(Encoder& encoder, const Range& range);
/// Of a variable of `type`.
void decode(Decoder& decoder, Type type, Range& range);

/// A record without its pattern.
void encode(Encoder& encoder, const RecordedTable& table, const Record& record);
/// From its box on: `record` has its variable.
void decode(Decoder& decoder, const RecordedTable& table, Record& record);

/// How many variables the file was created with. A stream reads the same however many have come since.
std::size_t first_variables_of(const RecordedTable& table);

class EntryWriter {
public:
    explicit EntryWriter(const RecordedTable& table)
        : table_(table), first_variables_(first_variables_of(table)) {}

    void add(const Record& record);
    void add(std::span<const Record> records);
    /// With the place of its chunk, which comes in the same part.
    void add(const Record& record, const ChunkRun& place);
    /// One of no chunks cancels all before it.
    void add(const ChunkRun& place);
    void add(const StepCount& steps);
    void add(const AppendedRows& rows);
    void add(RepeatedSteps /*mark*/);
    /// As records that say nothing but their cells.
    void add(std::size_t variable, std::span<const Region> regions);

    /// What was added since the last of these two calls: in parts of whole entries, or as one.
    [[nodiscard]] std::vector<Bytes> take_parts();
    [[nodiscard]] Bytes take();
    /// Only the parts to which no more will be added.
    [[nodiscard]] std::vector<Bytes> take_full_parts() { return std::exchange(parts_, {}); }
    /// How many runs the maps have that this stream's reader has to keep.
    [[nodiscard]] std::size_t runs_sent() const { return runs_sent_; }

private:
    void add(const Pattern& pattern);
    void add_place(const ChunkRun& place);
    void end_entry();

    const RecordedTable& table_;
    std::size_t first_variables_;
    std::set<std::uint64_t> written_;
    std::size_t runs_sent_ = 0;
    std::optional<ChunkRun> last_place_;
    Encoder encoder_;
    std::vector<Bytes> parts_;
};

class EntryReader {
public:
    using Visit = std::function<void(const Record&)>;

    explicit EntryReader(const RecordedTable& table) : table_(table) {}

    /// Visits the records in `bytes`. Throws unless each fits its variable.
    void read(ByteSpan bytes, const Visit& visit);
    /// Their cells, by variable.
    [[nodiscard]] std::vector<std::vector<Region>> read_regions(ByteSpan bytes);
    /// While a record is visited: its bytes, which this reader can read again.
    [[nodiscard]] ByteSpan entry() const { return entry_; }
    /// The latest so far.
    [[nodiscard]] const StepCount& steps() const { return steps_; }
    [[nodiscard]] const AddressMap& places() const { return places_; }
    [[nodiscard]] const std::set<AppendedRows>& appended() const { return appended_; }
    [[nodiscard]] bool repeats_steps() const { return repeats_steps_; }

private:
    bool read_other(Decoder& decoder, std::size_t kind);
    void read_pattern(Decoder& decoder);
    void read_place(Decoder& decoder);
    void read_steps(Decoder& decoder, bool has_rows);

    const RecordedTable& table_;
    std::map<std::uint64_t, std::vector<Run>> drafts_;
    std::map<std::uint64_t, SharedPattern> patterns_;
    StepCount steps_;
    AddressMap places_;
    std::set<AppendedRows> appended_;
    bool repeats_steps_ = false;
    ByteSpan entry_;
};

}  // namespace slabio::detail
