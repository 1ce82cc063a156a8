#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "progress/entries.hpp"
#include "support/arithmetic.hpp"
#include "support/bytes.hpp"

namespace slabio::detail {

// Records are stored in checksummed frames, in the journal and in the file alike (docs/format.md).
// The checksum is seeded with the file's id, so another file's frames are never believed.

/// No frame of records is larger.
inline constexpr std::size_t frame_limit = 64 * kibibyte;

Bytes table_frame(const VariableTable& table, std::uint64_t id);
/// Takes what has been added to `entries`.
std::vector<Bytes> record_frames(EntryWriter& entries, std::uint64_t id);

/// The table that `bytes` start with, if they do.
std::optional<VariableTable> leading_table(ByteSpan bytes, std::uint64_t id);
/// Adds the records of every good frame in `bytes` to `records`, passing over anything else.
void salvage_records(ByteSpan bytes, std::uint64_t id, EntryReader& entries, std::vector<Record>& records);

/// The index of a closed file: the table, the records and an end mark.
Bytes encode_index(const Ledger& ledger, std::uint64_t id);
/// Nothing unless the index is whole.
std::optional<Ledger> decode_index(ByteSpan bytes, std::uint64_t id);

}  // namespace slabio::detail
