#include "journal/stored.hpp"

#include "journal/entries.hpp"
#include "support/checksum.hpp"

namespace slabio::detail {
namespace {

void encode_sums(Encoder& encoder, const Stored& stored) {
    encoder.number(stored.next_epoch);
    encoder.number(stored.steps);
    encoder.number(stored.counted_rows.size());
    for (const auto& [variable, rows] : stored.counted_rows) {
        encoder.number(variable);
        encoder.number(rows);
    }
    EntryWriter written(stored.table);
    for (std::size_t i = 0; i < stored.table.size(); ++i) {
        const Summary& summary = stored.summaries[i];
        written.add(i, summary.written);
        encoder.number(summary.written_cells);
        encoder.number(summary.wanted_cells);
        encoder.number(static_cast<std::uint64_t>(summary.stats.quality));
        encoder.text(summary.stats.reason);
        encode(encoder, summary.stats.real);
        encode(encoder, summary.stats.imag);
    }
    encoder.blob(written.take());
}

void decode_sums(Decoder& decoder, Stored& stored) {
    stored.next_epoch = decoder.number();
    stored.steps = decoder.number();
    for (std::size_t left = decoder.number(); left > 0; --left) {
        const std::size_t variable = decoder.below(stored.table.size());
        stored.counted_rows[variable] = decoder.number();
    }
    for (const RecordedVariable& variable : stored.table) {
        Summary& summary = stored.summaries.emplace_back();
        summary.written_cells = decoder.number();
        summary.wanted_cells = decoder.number();
        summary.stats.quality = static_cast<StatsQuality>(decoder.below(4));
        summary.stats.reason = decoder.text();
        decode(decoder, variable.range_type(), summary.stats.real);
        decode(decoder, variable.range_type(), summary.stats.imag);
    }
    auto written = EntryReader(stored.table).read_regions(decoder.blob());
    for (std::size_t i = 0; i < written.size(); ++i) {
        stored.summaries[i].written = std::move(written[i]);
    }
}

std::uint64_t digest_of(const Outlines& outlines) {
    Encoder encoder;
    for (const auto& [shape, triangle] : outlines) {
        encoder.shape(shape);
        encoder.number(static_cast<std::uint64_t>(triangle));
    }
    return checksum(encoder.bytes());
}

}  // namespace

template <>
inline constexpr auto members_of<Stored> = std::tuple(&Stored::label, &Stored::problem,
                                                      &Stored::unended_steps, &Stored::damage,
                                                      &Stored::fingerprint, &Stored::table);

void encode(Encoder& encoder, const Stored& stored) {
    pack_into(encoder, stored);
    encode_sums(encoder, stored);
}

Stored decode_stored(Decoder& decoder) {
    auto stored = unpack<Stored>(decoder);
    decode_sums(decoder, stored);
    return stored;
}

Bytes encode_summary(const Stored& stored, const Outlines& outlines) {
    Encoder encoder;
    encoder.fixed(digest_of(outlines));
    encode_sums(encoder, stored);
    return encoder.take();
}

bool decode_summary(ByteSpan bytes, const Outlines& outlines, Stored& stored) {
    Decoder decoder(bytes);
    if (decoder.fixed() != digest_of(outlines)) {
        return false;
    }
    decode_sums(decoder, stored);
    return true;
}

}  // namespace slabio::detail
