#include "journal/entries.hpp"

#include <algorithm>
#include <bit>

#include "support/fail.hpp"
#include "support/visit_type.hpp"

namespace slabio::detail {
namespace {

std::size_t parts_of(Type type) {
    return is_complex(type) ? 2 : 1;
}

/// An entry starts with a variable's number if it is a record of a box, or else with the number of the file's
/// first variables plus one of these.
enum EntryKind : std::uint8_t {
    strided_entry,
    runs_entry,
    pattern_entry,
    steps_entry,
    late_entry,
    rows_entry,
    place_entry,
    appended_entry,
    repeats_entry,
    entry_kinds
};

constexpr std::size_t runs_an_entry = 512;

void check_fits(const Record& record, const RecordedVariable& variable) {
    Shape shape = variable.shape;
    if (variable.grows()) {
        shape[0] = INT64_MAX;
    }
    bool right = fits(record.box, shape) && record.box.cells() > 0;
    if (right && record.pattern && record.pattern->stride.empty()) {
        const Run& last = record.pattern->runs.back();
        right = last.start + last.length <= record.box.cells();
    } else if (right && record.pattern) {
        const Shape& stride = record.pattern->stride;
        right = stride.size() == shape.size();
        for (std::size_t d = 0; right && d < shape.size(); ++d) {
            right = stride[d] > 0 && (record.box.count[d] - 1) % stride[d] == 0;
        }
    }
    if (!right) {
        fail(ErrorCode::bad_file, "a record's box {} does not fit \"{}\"", to_string(record.box),
             variable.name);
    }
}

}  // namespace

void encode(Encoder& encoder, const Range& range) {
    encoder.number(range.count);
    encoder.number(range.nan_count);
    if (range.count > 0) {
        for (const Number& number : {range.min, range.max}) {
            encoder.fixed(std::visit([](auto value) { return std::bit_cast<std::uint64_t>(value); }, number));
        }
    }
}

void decode(Decoder& decoder, Type type, Range& range) {
    range = {.count = decoder.number(), .nan_count = decoder.number()};
    if (range.count > 0) {
        visit_part(type, [&]<class T>(T) {
            range.min = std::bit_cast<Wide<T>>(decoder.fixed());
            range.max = std::bit_cast<Wide<T>>(decoder.fixed());
        });
    }
}

void encode(Encoder& encoder, const RecordedTable& table, const Record& record) {
    encoder.number(record.variable);
    encoder.box(record.box);
    encoder.number(static_cast<std::uint64_t>(record.kind));
    for (std::size_t part = 0; has_ranges(record.kind) && part < parts_of(table[record.variable].type);
         ++part) {
        encode(encoder, record.ranges.at(part));
    }
    encoder.number(record.checksum ? 1 : 0);
    if (record.checksum) {
        encoder.fixed(*record.checksum);
    }
    encoder.number(record.epoch);
    encoder.number(static_cast<std::uint64_t>(record.rank));
    encoder.number(record.sequence);
}

void decode(Decoder& decoder, const RecordedTable& table, Record& record) {
    decoder.shape(record.box.start);
    decoder.shape(record.box.count);
    record.kind = static_cast<RecordKind>(decoder.below(static_cast<std::uint64_t>(RecordKind::adopted) + 1));
    const Type type = table[record.variable].range_type();
    for (std::size_t part = 0; part < record.ranges.size(); ++part) {
        if (has_ranges(record.kind) && part < parts_of(type)) {
            decode(decoder, type, record.ranges.at(part));
        } else {
            record.ranges.at(part) = {};
        }
    }
    record.checksum.reset();
    if (decoder.below(2) == 1) {
        record.checksum = decoder.fixed();
    }
    record.epoch = decoder.below(INT64_MAX);
    record.rank = static_cast<int>(decoder.below(INT32_MAX));
    record.sequence = decoder.number();
    if (record.epoch < table[record.variable].statistics_epoch && has_ranges(record.kind)) {
        record.kind = RecordKind::outdated;
        record.ranges = {};
    }
}

std::size_t first_variables_of(const RecordedTable& table) {
    return static_cast<std::size_t>(std::ranges::lower_bound(table, true, {}, &RecordedVariable::is_late) -
                                    table.begin());
}

void EntryWriter::add(const Pattern& pattern) {
    if (!written_.insert(pattern.id).second) {
        return;
    }
    runs_sent_ += pattern.runs.size() + 8;
    std::size_t end = 0;
    for (std::size_t first = 0; first < pattern.runs.size(); first += runs_an_entry) {
        const std::size_t count = std::min(runs_an_entry, pattern.runs.size() - first);
        encoder_.number(first_variables_ + pattern_entry);
        encoder_.fixed(pattern.id);
        encoder_.number(pattern.runs.size());
        encoder_.number(first);
        encoder_.number(count);
        for (const Run& run : std::span(pattern.runs).subspan(first, count)) {
            encoder_.number(run.start - end);
            encoder_.number(run.length);
            end = run.start + run.length;
        }
        end_entry();
    }
}

void EntryWriter::add(const Record& record) {
    if (record.region().has_runs()) {
        add(*record.pattern);
        encoder_.number(first_variables_ + runs_entry);
        encoder_.fixed(record.pattern->id);
    } else if (record.pattern) {
        encoder_.number(first_variables_ + strided_entry);
        encoder_.shape(record.pattern->stride);
    } else if (record.variable >= first_variables_) {
        encoder_.number(first_variables_ + late_entry);
    }
    encode(encoder_, table_, record);
    end_entry();
}

void EntryWriter::add(std::span<const Record> records) {
    for (const Record& record : records) {
        add(record);
    }
}

void EntryWriter::add(const Record& record, const ChunkRun& place) {
    if (record.region().has_runs()) {
        add(*record.pattern);
    }
    if (encoder_.size() == 0 || place != last_place_) {
        add_place(place);
    }
    add(record);
}

void EntryWriter::add(const ChunkRun& place) {
    add_place(place);
    end_entry();
}

void EntryWriter::add_place(const ChunkRun& place) {
    encoder_.number(first_variables_ + place_entry);
    for (const std::uint64_t field : {place.variable, place.first, place.address, place.count, place.stride,
                                      place.compressed_bytes, place.serial}) {
        encoder_.number(field);
    }
    last_place_ = place;
}

void EntryWriter::add(const AppendedRows& rows) {
    encoder_.number(first_variables_ + appended_entry);
    encoder_.number(rows.variable);
    encoder_.number(rows.length);
    end_entry();
}

void EntryWriter::add(RepeatedSteps /*mark*/) {
    encoder_.number(first_variables_ + repeats_entry);
    end_entry();
}

void EntryWriter::add(const StepCount& steps) {
    encoder_.number(first_variables_ + (steps.serial > 0 ? rows_entry : steps_entry));
    encoder_.number(steps.steps);
    encoder_.number(steps.epoch);
    if (steps.serial > 0) {
        encoder_.number(steps.serial);
        encoder_.number(steps.rows.size());
        for (const auto& [variable, rows] : steps.rows) {
            encoder_.number(variable);
            encoder_.number(rows);
        }
    }
    end_entry();
}

void EntryWriter::add(std::size_t variable, std::span<const Region> regions) {
    for (const Region& region : regions) {
        add(Record{.variable = variable, .box = region.box, .pattern = region.pattern});
    }
}

void EntryWriter::end_entry() {
    if (encoder_.size() >= part_bytes) {
        last_place_.reset();
        parts_.push_back(encoder_.take());
    }
}

std::vector<Bytes> EntryWriter::take_parts() {
    last_place_.reset();
    if (encoder_.size() > 0) {
        parts_.push_back(encoder_.take());
    }
    return std::exchange(parts_, {});
}

Bytes EntryWriter::take() {
    for (const Bytes& part : take_parts()) {
        encoder_.raw(part);
    }
    return encoder_.take();
}

/// Ranks that share a map each write it, and a killed run may have left only its start.
void EntryReader::read_pattern(Decoder& decoder) {
    const std::uint64_t id = decoder.fixed();
    const std::size_t total = decoder.number();
    const std::size_t first = decoder.number();
    std::vector<Run>& runs = drafts_[id];
    const bool next = !patterns_.contains(id) && first == runs.size();
    for (std::size_t left = decoder.number(); left > 0; --left) {
        const std::size_t end = next && !runs.empty() ? runs.back().start + runs.back().length : 0;
        const std::size_t start = end + decoder.below(INT64_MAX - end);
        const std::size_t length = decoder.below(INT64_MAX - start);
        if (length == 0) {
            fail(ErrorCode::bad_file, "a map in the records has an empty run");
        }
        if (next) {
            runs.push_back({start, length});
        }
    }
    if (next && total > 0 && runs.size() == total) {
        patterns_[id] = pattern_of(std::exchange(runs, {}));
    }
}

void EntryReader::read_place(Decoder& decoder) {
    constexpr std::uint64_t limit = INT64_MAX / 2;
    const ChunkRun place{decoder.below(table_.size()),
                         decoder.below(limit),
                         decoder.below(limit),
                         decoder.below(limit),
                         decoder.number(),
                         decoder.below(4 * gibibyte),
                         decoder.number()};
    if (place.count == 0) {
        places_ = {};
    }
    places_.add(place);
}

void EntryReader::read_steps(Decoder& decoder, bool has_rows) {
    StepCount count{decoder.below(INT64_MAX), decoder.below(INT64_MAX), has_rows ? decoder.number() : 0};
    for (std::size_t left = has_rows ? decoder.number() : 0; left > 0; --left) {
        const std::size_t variable = decoder.below(table_.size());
        count.rows[variable] = decoder.below(INT64_MAX);
    }
    if (std::tie(count.epoch, count.serial) >= std::tie(steps_.epoch, steps_.serial)) {
        steps_ = std::move(count);
    }
}

/// False if entries of this kind are records.
bool EntryReader::read_other(Decoder& decoder, std::size_t kind) {
    if (kind == pattern_entry) {
        read_pattern(decoder);
    } else if (kind == place_entry) {
        read_place(decoder);
    } else if (kind == appended_entry) {
        appended_.insert({decoder.below(table_.size()), decoder.below(INT64_MAX)});
    } else if (kind == steps_entry || kind == rows_entry) {
        read_steps(decoder, kind == rows_entry);
    }
    repeats_steps_ = repeats_steps_ || kind == repeats_entry;
    return kind != strided_entry && kind != runs_entry && kind != late_entry;
}

void EntryReader::read(ByteSpan bytes, const Visit& visit) {
    Record record;
    const std::size_t variables = first_variables_of(table_);
    for (Decoder decoder(bytes); !decoder.done();) {
        const ByteSpan from = decoder.unread();
        const std::size_t start = decoder.below(variables + entry_kinds);
        if (start >= variables && read_other(decoder, start - variables)) {
            continue;
        }
        SharedPattern& pattern = record.pattern = nullptr;
        if (start == variables + strided_entry) {
            const Shape stride = decoder.shape();
            pattern = stride.empty() ? nullptr : pattern_of(stride);
        } else if (start == variables + runs_entry) {
            const auto found = patterns_.find(decoder.fixed());
            pattern = found == patterns_.end() ? nullptr : found->second;
        }
        record.variable = start < variables ? start : decoder.below(table_.size());
        decode(decoder, table_, record);
        check_fits(record, table_[record.variable]);
        // A record whose map was torn was never durable, and nothing rests on it.
        if (start < variables || start == variables + late_entry || pattern) {
            entry_ = from.first(from.size() - decoder.unread().size());
            visit(record);
        }
    }
}

std::vector<std::vector<Region>> EntryReader::read_regions(ByteSpan bytes) {
    std::vector<std::vector<Region>> regions(table_.size());
    read(bytes, [&](const Record& record) { regions[record.variable].push_back(record.region()); });
    return regions;
}

}  // namespace slabio::detail
