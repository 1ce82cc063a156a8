#include "progress/frames.hpp"

#include "support/checksum.hpp"
#include "support/visit_type.hpp"

namespace slabio::detail {
namespace {

enum class Kind : std::uint8_t { table = 1, records = 2, end = 3 };

constexpr std::uint32_t magic = 0x46424C53;  // "SLBF"
constexpr std::size_t header_size = 16;
constexpr std::size_t alignment = 8;
static_assert(header_size + 1 + part_bytes + entry_bytes_limit + alignment <= frame_limit);

struct Frame {
    Kind kind;
    ByteSpan payload;
    std::size_t size;  ///< with header and padding
};

Bytes frame(Kind kind, ByteSpan payload, std::uint64_t id) {
    Encoder body;
    body.number(static_cast<std::uint64_t>(kind));
    body.raw(payload);
    const Bytes checked = body.take();

    Encoder encoder;
    encoder.fixed(magic | checked.size() << 32U);
    encoder.fixed(checksum(checked, id));
    encoder.raw(checked);
    Bytes bytes = encoder.take();
    bytes.resize(round_up(bytes.size(), alignment));
    return bytes;
}

std::optional<Frame> leading_frame(ByteSpan bytes, std::uint64_t id) {
    if (bytes.size() < header_size || load<std::uint32_t>(bytes.data()) != magic) {
        return std::nullopt;
    }
    const std::size_t length = load<std::uint32_t>(&bytes[4]);
    const std::size_t size = round_up(header_size + length, alignment);
    if (length == 0 || size > bytes.size() ||
        checksum(bytes.subspan(header_size, length), id) != load<std::uint64_t>(&bytes[8])) {
        return std::nullopt;
    }
    return Frame{static_cast<Kind>(bytes[header_size]), bytes.subspan(header_size + 1, length - 1), size};
}

}  // namespace

Bytes table_frame(const VariableTable& table, std::uint64_t id) {
    Encoder encoder;
    encode(encoder, table);
    return frame(Kind::table, encoder.take(), id);
}

std::vector<Bytes> record_frames(EntryWriter& entries, std::uint64_t id) {
    std::vector<Bytes> frames = entries.take_parts();
    for (Bytes& part : frames) {
        part = frame(Kind::records, part, id);
    }
    return frames;
}

std::optional<VariableTable> leading_table(ByteSpan bytes, std::uint64_t id) {
    const auto first = leading_frame(bytes, id);
    if (!first || first->kind != Kind::table) {
        return std::nullopt;
    }
    Decoder decoder(first->payload);
    return decode_table(decoder);
}

void salvage_records(ByteSpan bytes, std::uint64_t id, EntryReader& entries, std::vector<Record>& records) {
    while (bytes.size() >= header_size) {
        const auto next = leading_frame(bytes.first(std::min(bytes.size(), frame_limit)), id);
        if (next && next->kind == Kind::records) {
            entries.read(next->payload, records);
        }
        bytes = bytes.subspan(next ? next->size : alignment);
    }
}

Bytes encode_index(const Ledger& ledger, std::uint64_t id) {
    Encoder encoder;
    encoder.raw(table_frame(ledger.table, id));
    EntryWriter entries(ledger.table);
    entries.add(ledger.steps);
    entries.add(ledger.records);
    for (const Bytes& each : record_frames(entries, id)) {
        encoder.raw(each);
    }
    encoder.raw(frame(Kind::end, {}, id));
    return encoder.take();
}

std::optional<Ledger> decode_index(ByteSpan bytes, std::uint64_t id) {
    auto table = leading_table(bytes, id);
    if (!table) {
        return std::nullopt;
    }
    Ledger ledger{std::move(*table), {}};
    EntryReader entries(ledger.table);
    while (const auto next = leading_frame(bytes, id)) {
        if (next->kind == Kind::end) {
            ledger.steps = entries.steps();
            return ledger;
        }
        if (next->kind == Kind::records) {
            entries.read(next->payload, ledger.records);
        }
        bytes = bytes.subspan(next->size);
    }
    return std::nullopt;
}

}  // namespace slabio::detail
