#include "progress/frames.hpp"

#include "support/checksum.hpp"
#include "support/fail.hpp"
#include "support/visit_type.hpp"

namespace slabio::detail {
namespace {

enum class Kind : std::uint8_t { table = 1, records = 2, end = 3 };

constexpr std::uint32_t magic = 0x46424C53;  // "SLBF"
constexpr std::size_t header_size = 16;
constexpr std::size_t alignment = 8;
constexpr std::size_t table_frame_limit = 64 * mebibyte;
static_assert(header_size + 1 + part_bytes + entry_bytes_limit + alignment <= frame_limit);

constexpr std::size_t frame_size(std::size_t payload) {
    return round_up(header_size + 1 + payload, alignment);
}

void append_frame(Bytes& bytes, Kind kind, ByteSpan payload, std::uint64_t id) {
    const std::size_t start = bytes.size();
    bytes.resize(start + header_size);
    bytes.push_back(static_cast<std::byte>(kind));
    bytes.insert(bytes.end(), payload.begin(), payload.end());
    Encoder header;
    header.fixed(magic | (payload.size() + 1) << 32U);
    header.fixed(checksum(std::span(bytes).subspan(start + header_size), id));
    std::ranges::copy(header.bytes(), &bytes[start]);
    bytes.resize(start + frame_size(payload.size()));
}

struct Frame {
    Kind kind;
    ByteSpan payload;  ///< lasts until more is read
};

/// Goes through the bytes with a window of bounded size.
class FrameReader {
public:
    FrameReader(const Extract& bytes, std::uint64_t id) : bytes_(bytes), id_(id) {}

    [[nodiscard]] std::size_t offset() const { return offset_; }
    [[nodiscard]] bool done() const { return offset_ + header_size > bytes_.size; }
    void skip_to(std::size_t offset) { offset_ = std::max(offset_, offset - offset % alignment); }

    /// Steps over the frame that starts here, if one does.
    std::optional<Frame> frame(std::size_t limit) {
        if (done()) {
            return std::nullopt;
        }
        const std::byte* header = ahead(header_size);
        const std::size_t length = load<std::uint32_t>(header + 4);
        const std::size_t size = round_up(header_size + length, alignment);
        if (load<std::uint32_t>(header) != magic || length == 0 ||
            size > std::min(limit, bytes_.size - offset_)) {
            return std::nullopt;
        }
        header = ahead(size);
        const ByteSpan body(header + header_size, length);
        if (checksum(body, id_) != load<std::uint64_t>(header + 8)) {
            return std::nullopt;
        }
        offset_ += size;
        return Frame{static_cast<Kind>(body[0]), body.subspan(1)};
    }

    /// Steps to the next place where a frame could start. Returns whether there were only zeros up to it.
    bool skip_word() {
        const bool zeros = load<std::uint64_t>(ahead(alignment)) == 0;
        offset_ += alignment;
        return zeros;
    }

    std::optional<Ledger> leading_table() {
        const auto first = frame(table_frame_limit);
        if (!first || first->kind != Kind::table) {
            return std::nullopt;
        }
        Decoder decoder(first->payload);
        Ledger ledger{decode_table(decoder)};
        ledger.fingerprint = decoder.done() ? "" : decoder.text();
        return ledger;
    }

private:
    const std::byte* ahead(std::size_t size) {
        if (offset_ + size > window_start_ + window_.size()) {
            window_start_ = offset_;
            window_.resize(std::min(std::max(size, 4 * frame_limit), bytes_.size - offset_));
            bytes_.read(offset_, window_);
        }
        return &window_[offset_ - window_start_];
    }

    const Extract& bytes_;
    std::uint64_t id_;
    std::size_t offset_ = 0;
    std::size_t window_start_ = 0;
    Bytes window_;
};

void keep_records(const Frame& frame, Ledger& ledger) {
    if (frame.kind == Kind::records) {
        ledger.parts.emplace_back(frame.payload.begin(), frame.payload.end());
    }
}

}  // namespace

std::vector<Bytes> record_frames(EntryWriter& entries, std::uint64_t id) {
    std::vector<Bytes> frames;
    for (const Bytes& part : entries.take_parts()) {
        append_frame(frames.emplace_back(), Kind::records, part, id);
    }
    return frames;
}

Stream index_of(const Ledger& ledger, std::uint64_t id) {
    Encoder table;
    encode(table, ledger.table);
    table.text(ledger.fingerprint);
    std::size_t size = frame_size(table.size());
    if (size > table_frame_limit) {
        fail(ErrorCode::unsupported, "the variables' names and shapes take {} bytes, and the limit is {}",
             size, table_frame_limit);
    }
    for (const Bytes& part : ledger.parts) {
        size += frame_size(part.size());
    }
    const auto pour = [&ledger, id, table = table.take()](const Stream::Take& take) {
        std::size_t offset = 0;
        Bytes frames;
        append_frame(frames, Kind::table, table, id);
        for (const Bytes& part : ledger.parts) {
            if (frames.size() >= mebibyte) {
                take(std::exchange(offset, offset + frames.size()), frames);
                frames.clear();
            }
            append_frame(frames, Kind::records, part, id);
        }
        append_frame(frames, Kind::end, {}, id);
        take(offset, frames);
    };
    return {size + frame_size(0), pour};
}

bool starts_with_frame(const Extract& bytes) {
    std::uint32_t start = 0;
    if (bytes.size >= sizeof start) {
        bytes.read(0, std::as_writable_bytes(std::span(&start, 1)));
    }
    return start == magic;
}

std::optional<Ledger> decode_index(const Extract& bytes, std::uint64_t id) {
    FrameReader reader(bytes, id);
    auto ledger = reader.leading_table();
    while (const auto next = ledger ? reader.frame(frame_limit) : std::nullopt) {
        if (next->kind == Kind::end) {
            return ledger;
        }
        keep_records(*next, *ledger);
    }
    return std::nullopt;
}

std::optional<Salvage> salvage(const Extract& bytes, std::uint64_t id, const SkipHoles& skip_holes) {
    FrameReader reader(bytes, id);
    auto ledger = reader.leading_table();
    if (!ledger) {
        return std::nullopt;
    }
    Salvage found{std::move(*ledger)};
    while (!reader.done()) {
        if (const auto next = reader.frame(frame_limit)) {
            keep_records(*next, found.ledger);
        } else if (!reader.skip_word()) {
            found.dropped_bytes = true;
        } else if (reader.offset() % (4 * kibibyte) == 0) {
            reader.skip_to(skip_holes(reader.offset()));
        }
    }
    return found;
}

}  // namespace slabio::detail
