#include "progress/stored.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "progress/journal.hpp"
#include "progress/settle.hpp"

namespace slabio::detail {

Stored read_stored(const std::filesystem::path& file, const std::optional<std::string>& label,
                   const std::function<Bytes()>& read_index) {
    Stored stored;
    if (!label) {
        return stored;
    }
    stored.label = parse_label(*label);
    const bool open = stored.label.state == FileState::open;
    if (auto ledger =
            open ? read_journal(file, stored.label.id) : decode_index(read_index(), stored.label.id)) {
        stored.ledger = std::move(*ledger);
        stored.next_epoch = stored.ledger.steps.epoch + 1;
        for (const Record& record : stored.ledger.records) {
            stored.next_epoch = std::max(stored.next_epoch, record.epoch + 1);
        }
        Unions unions;
        settle(stored.ledger, unions);
        // A new step is counted only at the next collective checkpoint, and independent ones may come first.
        for (const Record& record : stored.ledger.records) {
            if (stored.ledger.table[record.variable].has_steps) {
                stored.ledger.steps.steps = std::max(stored.ledger.steps.steps, end_of(record.box, 0));
            }
        }
    } else if (open) {
        stored.problem =
            fmt::format("the file was never closed, and its journal {} is gone or is another file's",
                        journal_path(file).string());
    } else {
        stored.problem = "the records in the file are damaged, or were dropped by a program that rewrote it";
    }
    return stored;
}

void encode(Encoder& encoder, const Stored& stored) {
    encoder.fixed(stored.label.id);
    encoder.number(static_cast<std::uint64_t>(stored.label.state));
    encoder.number(stored.next_epoch);
    encoder.text(stored.problem);
    encode(encoder, stored.ledger.table);
    EntryWriter entries(stored.ledger.table);
    entries.add(stored.ledger.steps);
    entries.add(stored.ledger.records);
    const Bytes records = entries.take();
    encoder.number(records.size());
    encoder.raw(records);
}

Stored decode_stored(Decoder& decoder) {
    Stored stored;
    stored.label.id = decoder.fixed();
    stored.label.state = static_cast<FileState>(decoder.number());
    stored.next_epoch = decoder.number();
    stored.problem = decoder.text();
    stored.ledger.table = decode_table(decoder);
    EntryReader entries(stored.ledger.table);
    entries.read(decoder.raw(decoder.number()), stored.ledger.records);
    stored.ledger.steps = entries.steps();
    return stored;
}

}  // namespace slabio::detail
