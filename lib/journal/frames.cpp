#include "journal/frames.hpp"

#include "support/checksum.hpp"
#include "support/fail.hpp"
#include "support/visit_type.hpp"

namespace slabio::detail {
namespace {

constexpr std::uint32_t magic = 0x46424C53;  // "SLBF"
constexpr std::size_t header_size = 16;
constexpr std::size_t alignment = 8;
constexpr std::size_t table_frame_limit = 64 * mebibyte;

constexpr std::size_t frame_size(std::size_t payload) {
    return round_up(header_size + 1 + payload, alignment);
}

}  // namespace

void append_frame(Bytes& bytes, FrameKind kind, ByteSpan payload, std::uint64_t id) {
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

bool FrameReader::done() const {
    return offset_ + header_size > bytes_.size;
}

void FrameReader::skip_to(std::size_t offset) {
    offset_ = std::max(offset_, offset - offset % alignment);
}

std::optional<Frame> FrameReader::frame(std::size_t limit) {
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
    return Frame{static_cast<FrameKind>(body[0]), body.subspan(1)};
}

bool FrameReader::skip_word() {
    const bool zeros = load<std::uint64_t>(ahead(alignment)) == 0;
    offset_ += alignment;
    return zeros;
}

std::optional<Ledger> FrameReader::leading_table(const MakeScratch& make_scratch) {
    const auto first = frame(table_frame_limit);
    if (!first || first->kind != FrameKind::table) {
        return std::nullopt;
    }
    Decoder decoder(first->payload);
    Ledger ledger{decode_table(decoder), {}, Spool(make_scratch)};
    ledger.fingerprint = decoder.done() ? "" : decoder.text();
    while (!decoder.done()) {
        ledger.late.insert(decoder.fixed());
    }
    return ledger;
}

const std::byte* FrameReader::ahead(std::size_t size) {
    if (offset_ + size > window_start_ + window_.size()) {
        window_start_ = offset_;
        window_.resize(std::min(std::max(size, 4 * frame_limit), bytes_.size - offset_));
        bytes_.read(offset_, window_);
    }
    return &window_[offset_ - window_start_];
}

std::vector<Bytes> record_frames(EntryWriter& entries, std::uint64_t id) {
    std::vector<Bytes> frames;
    for (const Bytes& part : entries.take_parts()) {
        append_frame(frames.emplace_back(), FrameKind::records, part, id);
    }
    return frames;
}

Stream index_of(const Ledger& ledger, std::uint64_t id, const Bytes& summary) {
    Encoder table;
    encode(table, ledger.table);
    table.text(ledger.fingerprint);
    for (const std::uint64_t mark : ledger.late) {
        table.fixed(mark);
    }
    if (const std::size_t size = frame_size(table.size()); size > table_frame_limit) {
        fail(ErrorCode::unsupported, "the variables' names and shapes take {} bytes, and the limit is {}",
             size, table_frame_limit);
    }
    Bytes head;
    append_frame(head, FrameKind::table, table.bytes(), id);
    std::size_t rest = frame_size(0);
    for (std::size_t part = 0; part < ledger.parts.size(); ++part) {
        rest += frame_size(ledger.parts.size_of(part));
    }
    if (!summary.empty() && rest > frame_limit && summary.size() < std::min(rest, table_frame_limit) / 4) {
        Encoder payload;
        payload.number(rest);
        payload.raw(summary);
        append_frame(head, FrameKind::summary, payload.bytes(), id);
    }
    const std::size_t size = head.size() + rest;
    const auto pour = [&ledger, id, head = std::move(head)](const Stream::Take& take) {
        std::size_t offset = 0;
        Bytes frames = head;
        ledger.parts.for_each([&](ByteSpan part) {
            if (frames.size() >= mebibyte) {
                take(std::exchange(offset, offset + frames.size()), frames);
                frames.clear();
            }
            append_frame(frames, FrameKind::records, part, id);
        });
        append_frame(frames, FrameKind::end, {}, id);
        take(offset, frames);
    };
    return {size, pour};
}

std::optional<IndexHead> decode_index_head(const Extract& bytes, std::uint64_t id) {
    FrameReader reader(bytes, id);
    auto ledger = reader.leading_table({});
    const auto next = ledger ? reader.frame(table_frame_limit) : std::nullopt;
    if (!next || next->kind != FrameKind::summary) {
        return std::nullopt;
    }
    Decoder decoder(next->payload);
    const std::size_t record_bytes = decoder.number();
    const ByteSpan summary = decoder.rest();
    return record_bytes <= bytes.size - reader.offset()
               ? std::optional(IndexHead{std::move(*ledger), {summary.begin(), summary.end()}, record_bytes})
               : std::nullopt;
}

bool starts_with_frame(const Extract& bytes) {
    std::uint32_t start = 0;
    if (bytes.size >= sizeof start) {
        bytes.read(0, std::as_writable_bytes(std::span(&start, 1)));
    }
    return start == magic;
}

std::optional<Ledger> decode_index(const Extract& bytes, std::uint64_t id, const MakeScratch& make_scratch) {
    FrameReader reader(bytes, id);
    auto ledger = reader.leading_table(make_scratch);
    while (const auto next = ledger ? reader.frame(table_frame_limit) : std::nullopt) {
        if (next->kind == FrameKind::end) {
            return ledger;
        }
        if (next->kind == FrameKind::records) {
            ledger->parts.add(Bytes(next->payload.begin(), next->payload.end()));
        }
    }
    return std::nullopt;
}

}  // namespace slabio::detail
