#include "progress/record.hpp"

#include <bit>

#include "geometry/boxes.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/visit_type.hpp"

namespace slabio::detail {
namespace {

std::size_t parts_of(Type type) {
    return is_complex(type) ? 2 : 1;
}

void encode(Encoder& encoder, const Range& range) {
    encoder.number(range.count);
    encoder.number(range.nan_count);
    if (range.count > 0) {
        for (const Number& number : {range.min, range.max}) {
            encoder.fixed(std::visit([](auto value) { return std::bit_cast<std::uint64_t>(value); }, number));
        }
    }
}

Range decode_range(Decoder& decoder, Type type) {
    Range range;
    range.count = decoder.number();
    range.nan_count = decoder.number();
    if (range.count > 0) {
        for (Number* number : {&range.min, &range.max}) {
            *number =
                visit_part(type, [&]<class T>(T) { return Number(std::bit_cast<Wide<T>>(decoder.fixed())); });
        }
    }
    return range;
}

Record decode_record(Decoder& decoder, const VariableTable& table) {
    Record record;
    record.variable = decoder.below(table.size());
    const RecordedVariable& variable = table[record.variable];
    record.box = decoder.box();
    if (!fits(record.box, variable.shape) || record.box.cells() == 0) {
        fail(ErrorCode::bad_file, "a record's box {} does not fit \"{}\"", to_string(record.box),
             variable.name);
    }
    record.knowledge = static_cast<Knowledge>(decoder.below(static_cast<std::uint64_t>(Knowledge::text) + 1));
    for (std::size_t part = 0; has_ranges(record.knowledge) && part < parts_of(variable.type); ++part) {
        record.ranges.at(part) = decode_range(decoder, variable.type);
    }
    if (decoder.below(2) == 1) {
        record.checksum = decoder.fixed();
    }
    record.epoch = decoder.number();
    record.rank = static_cast<int>(decoder.below(INT32_MAX));
    record.sequence = decoder.number();
    return record;
}

}  // namespace

VariableTable table_of(const Schema& schema) {
    VariableTable table;
    for (const VariableDefinition& variable : schema.variables()) {
        const auto has = [&](const char* name) {
            return find_attribute(variable.attributes, name) != nullptr;
        };
        // By the CF conventions, the range of packed data would have to be given unpacked.
        const bool packed = has("scale_factor") || has("add_offset");
        const bool real = !is_complex(variable.type) && variable.type != Type::character;
        table.push_back(
            {{variable.name, variable.type, variable.shape}, real && !packed && !has(range_attribute)});
    }
    return table;
}

void encode(Encoder& encoder, const VariableTable& table) {
    encoder.number(table.size());
    for (const RecordedVariable& variable : table) {
        encoder.text(variable.name);
        encoder.number(static_cast<std::uint64_t>(variable.type));
        encoder.shape(variable.shape);
        encoder.number(variable.owns_range ? 1 : 0);
    }
}

VariableTable decode_table(Decoder& decoder) {
    VariableTable table;
    for (std::uint64_t left = decoder.number(); left > 0; --left) {
        RecordedVariable& variable = table.emplace_back();
        variable.name = decoder.text();
        variable.type = static_cast<Type>(decoder.below(type_names.size()));
        variable.shape = decoder.shape();
        variable.owns_range = decoder.below(2) == 1;
    }
    return table;
}

void encode(Encoder& encoder, const Record& record, const VariableTable& table) {
    encoder.number(record.variable);
    encoder.box(record.box);
    encoder.number(static_cast<std::uint64_t>(record.knowledge));
    for (std::size_t part = 0; has_ranges(record.knowledge) && part < parts_of(table[record.variable].type);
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

Bytes encode(std::span<const Record> records, const VariableTable& table) {
    Encoder encoder;
    for (const Record& record : records) {
        encode(encoder, record, table);
    }
    return encoder.take();
}

void decode_records(ByteSpan bytes, const VariableTable& table, std::vector<Record>& records) {
    for (Decoder decoder(bytes); !decoder.done();) {
        records.push_back(decode_record(decoder, table));
    }
}

}  // namespace slabio::detail
