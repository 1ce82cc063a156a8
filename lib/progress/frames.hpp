#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "progress/entries.hpp"
#include "support/arithmetic.hpp"
#include "support/bytes.hpp"

namespace slabio::detail {

// Records are stored in checksummed frames, in the journal and in the file alike (docs/format.md).
// The checksum is seeded with the file's id, so another file's frames are never believed.

/// No frame of records is larger.
inline constexpr std::size_t frame_limit = 64 * kibibyte;

/// Takes what has been added to `entries`.
std::vector<Bytes> record_frames(EntryWriter& entries, std::uint64_t id);

/// The index of a closed file: the table, the records and an end mark. It refers to `ledger`.
Stream index_of(const Ledger& ledger, std::uint64_t id);
/// Whether the bytes start as an index does, whole or not.
bool starts_with_frame(const Extract& bytes);
/// Nothing unless the index is whole.
std::optional<Ledger> decode_index(const Extract& bytes, std::uint64_t id);

struct Salvage {
    Ledger ledger;
    bool dropped_bytes = false;  ///< there were some that are neither a frame nor zeros
};

/// The first offset from this one on that may hold anything but zeros; the size if there is none.
using SkipHoles = std::function<std::size_t(std::size_t offset)>;

/// Every good frame of a journal, whatever lies between. Nothing unless it starts with a table.
std::optional<Salvage> salvage(const Extract& bytes, std::uint64_t id, const SkipHoles& skip_holes);

}  // namespace slabio::detail
