#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "journal/entries.hpp"
#include "support/arithmetic.hpp"
#include "support/bytes.hpp"

namespace slabio::detail {

// Records are stored in checksummed frames, in the journal and in the file alike (docs/format.md).
// The checksum is seeded with the file's id, so another file's frames are never believed.

/// The numbers are stored in files. Those from `conditional_records` to `identity`, and from `failed_sync`
/// on, are only in journals.
enum class FrameKind : std::uint8_t {
    table = 1,
    records,
    end,
    conditional_records,
    patch,
    mark,
    run_state,
    stamp,
    definitions,
    identity,
    summary,
    failed_sync,
    request,
    value_extent,
    logged_values
};

/// No frame is larger, but the table's and the summary's.
inline constexpr std::size_t frame_limit = 64 * kibibyte;

void append_frame(Bytes& bytes, FrameKind kind, ByteSpan payload, std::uint64_t id);

struct Frame {
    FrameKind kind;
    ByteSpan payload;  ///< lasts until more is read
};

/// Goes through frames with a window of bounded size. The bytes may grow meanwhile.
class FrameReader {
public:
    FrameReader(const Extract& bytes, std::uint64_t id) : bytes_(bytes), id_(id) {}

    [[nodiscard]] std::size_t offset() const { return offset_; }
    [[nodiscard]] bool done() const;
    void skip_to(std::size_t offset);

    /// Steps over the frame that starts here, if one does.
    std::optional<Frame> frame(std::size_t limit = frame_limit);
    /// Steps to the next place where a frame could start. Returns whether there were only zeros up to it.
    bool skip_word();
    /// Steps over a table, if one starts here. The result has no records yet.
    std::optional<Ledger> leading_table(const MakeScratch& make_scratch);

private:
    const std::byte* ahead(std::size_t size);

    const Extract& bytes_;
    std::uint64_t id_;
    std::size_t offset_ = 0;
    std::size_t window_start_ = 0;
    Bytes window_;
};

/// Takes what has been added to `entries`.
std::vector<Bytes> record_frames(EntryWriter& entries, std::uint64_t id);

/// The index of a closed file: the table, the records and an end mark. It refers to `ledger`. Where the
/// records are many, and much more than the `summary` of them, that comes first.
Stream index_of(const Ledger& ledger, std::uint64_t id, const Bytes& summary = {});

/// What comes before an index's records.
struct IndexHead {
    Ledger ledger;  ///< with no records
    Bytes summary;
    std::size_t record_bytes;
};
/// Nothing unless the index has a summary, and is not cut short.
std::optional<IndexHead> decode_index_head(const Extract& bytes, std::uint64_t id);
/// Whether the bytes start as an index does, whole or not.
bool starts_with_frame(const Extract& bytes);
/// Nothing unless the index is whole.
std::optional<Ledger> decode_index(const Extract& bytes, std::uint64_t id,
                                   const MakeScratch& make_scratch = {});

}  // namespace slabio::detail
