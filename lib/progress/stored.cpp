#include "progress/stored.hpp"

#include "progress/entries.hpp"

namespace slabio::detail {

void encode(Encoder& encoder, const Stored& stored) {
    encoder.number(static_cast<std::uint64_t>(stored.label.state));
    encoder.text(stored.problem);
    encoder.number(stored.damage.size());
    for (const std::string& each : stored.damage) {
        encoder.text(each);
    }
    encoder.text(stored.fingerprint);
    encoder.number(stored.steps);
    encoder.number(stored.counted_rows.size());
    for (const auto& [variable, rows] : stored.counted_rows) {
        encoder.shape({variable, rows});
    }
    encode(encoder, stored.table);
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

Stored decode_stored(Decoder& decoder) {
    Stored stored;
    stored.label.state = static_cast<FileState>(decoder.number());
    stored.problem = decoder.text();
    stored.damage.resize(decoder.number());
    for (std::string& each : stored.damage) {
        each = decoder.text();
    }
    stored.fingerprint = decoder.text();
    stored.steps = decoder.number();
    for (std::size_t left = decoder.number(); left > 0; --left) {
        const Shape pair = decoder.shape();
        stored.counted_rows[pair[0]] = pair[1];
    }
    stored.table = decode_table(decoder);
    for (const RecordedVariable& variable : stored.table) {
        Summary& summary = stored.summaries.emplace_back();
        summary.written_cells = decoder.number();
        summary.wanted_cells = decoder.number();
        summary.stats.quality = static_cast<StatsQuality>(decoder.number());
        summary.stats.reason = decoder.text();
        decode(decoder, variable.range_type(), summary.stats.real);
        decode(decoder, variable.range_type(), summary.stats.imag);
    }
    auto written = EntryReader(stored.table).read_regions(decoder.blob());
    for (std::size_t i = 0; i < written.size(); ++i) {
        stored.summaries[i].written = std::move(written[i]);
    }
    return stored;
}

}  // namespace slabio::detail
