#include "journal/record.hpp"

#include <algorithm>
#include <bitset>

#include "schema/conventions.hpp"
#include "schema/names.hpp"
#include "schema/quantization.hpp"
#include "support/fail.hpp"

namespace slabio::detail {

Type RecordedVariable::range_type() const {
    return is_declared_unsigned ? unsigned_type(type) : type;
}

Shape recorded_shape(const VariableDefinition& variable) {
    return variable.grows() ? steps_of(variable.shape, 0, 0).count : variable.shape;
}

RecordedVariable entry_for(const VariableDefinition& variable, bool has_scales) {
    const bool real = !is_complex(variable.type) && variable.type != Type::character;
    return {{variable.name, variable.type, recorded_shape(variable)},
            real && find_attribute(variable.attributes, range_attribute) == nullptr,
            variable.has_steps(),
            is_declared_unsigned(variable),
            variable.chunking.growing,
            false,
            has_scales ? std::nullopt : std::optional(variable.dimensions),
            0,
            0,
            variable.masked};
}

void check_variable_count(std::size_t count) {
    if (count > most_variables) {
        fail(ErrorCode::unsupported, "a file has {} variables at most", most_variables);
    }
}

RecordedTable table_of(const Schema& schema, bool has_scales) {
    check_variable_count(schema.variables().size());
    RecordedTable table;
    for (const VariableDefinition& variable : schema.variables()) {
        table.push_back(entry_for(variable, has_scales));
    }
    return table;
}

Shape StoredLengths::shape_of(const RecordedTable& table, std::size_t variable) const {
    Shape shape = table[variable].shape;
    if (const auto own = rows.find(variable); table[variable].has_steps || own != rows.end()) {
        shape[0] = table[variable].has_steps ? steps : own->second;
    }
    return shape;
}

void encode(Encoder& encoder, const RecordedVariable& variable) {
    encoder.text(variable.name);
    encoder.number(static_cast<std::uint64_t>(variable.type));
    encoder.shape(variable.shape);
    std::uint64_t flags = 0;
    for (const bool flag : {variable.is_masked, variable.significant_bits > 0, variable.statistics_epoch > 0,
                            variable.dimensions.has_value(), variable.is_late, variable.is_growing,
                            variable.is_declared_unsigned, variable.has_steps, variable.owns_range}) {
        flags = 2 * flags + (flag ? 1 : 0);
    }
    encoder.number(flags);
    for (const std::string& name : variable.dimensions.value_or(std::vector<std::string>())) {
        encoder.text(name);
    }
    if (variable.statistics_epoch > 0) {
        encoder.number(variable.statistics_epoch);
    }
    if (variable.significant_bits > 0) {
        encoder.number(variable.significant_bits);
    }
}

RecordedVariable decode_recorded_variable(Decoder& decoder) {
    RecordedVariable variable{
        {decoder.text(), static_cast<Type>(decoder.below(type_names.size())), decoder.shape()}};
    const std::bitset<9> flags = decoder.below(1U << 9U);
    variable.owns_range = flags[0];
    variable.has_steps = flags[1];
    variable.is_declared_unsigned = flags[2];
    variable.is_growing = flags[3];
    variable.is_late = flags[4];
    variable.is_masked = flags[8];
    if (flags[5]) {
        std::ranges::generate(variable.dimensions.emplace(variable.shape.size()),
                              [&] { return decoder.text(); });
    }
    variable.statistics_epoch = flags[6] ? decoder.below(INT64_MAX) : 0;
    variable.significant_bits = flags[7] ? decoder.below(mantissa_bits(variable.type) + 1) : 0;
    if ((variable.grows() && variable.shape.empty()) || (variable.has_steps && variable.is_growing) ||
        (variable.is_declared_unsigned && variable.type > Type::int64)) {
        fail(ErrorCode::bad_file, "the table's entry for \"{}\" contradicts itself", variable.name);
    }
    return variable;
}

void encode(Encoder& encoder, const RecordedTable& table) {
    encoder.number(table.size());
    for (const RecordedVariable& variable : table) {
        encode(encoder, variable);
    }
}

RecordedTable decode_table(Decoder& decoder) {
    RecordedTable table;
    for (std::uint64_t left = decoder.below(most_variables + 1); left > 0; --left) {
        table.push_back(decode_recorded_variable(decoder));
    }
    if (!std::ranges::is_sorted(table, {}, &RecordedVariable::is_late)) {
        fail(ErrorCode::bad_file, "the table's variables are out of order");
    }
    return table;
}

}  // namespace slabio::detail
