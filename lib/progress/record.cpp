#include "progress/record.hpp"

#include "schema/conventions.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"

namespace slabio::detail {

Type RecordedVariable::range_type() const {
    return is_declared_unsigned ? unsigned_type(type) : type;
}

Shape recorded_shape(const VariableDefinition& variable) {
    return variable.has_steps() ? steps_of(variable.shape, 0, 0).count : variable.shape;
}

RecordedTable table_of(const Schema& schema) {
    if (schema.variables().size() > most_variables) {
        fail(ErrorCode::unsupported, "a file has {} variables at most", most_variables);
    }
    RecordedTable table;
    for (const VariableDefinition& variable : schema.variables()) {
        const bool real = !is_complex(variable.type) && variable.type != Type::character;
        const bool owns_range = real && find_attribute(variable.attributes, range_attribute) == nullptr;
        const AnyVariable recorded{variable.name, variable.type, recorded_shape(variable)};
        table.push_back({recorded, owns_range, variable.has_steps(), is_declared_unsigned(variable)});
    }
    return table;
}

void encode(Encoder& encoder, const RecordedTable& table) {
    encoder.number(table.size());
    for (const RecordedVariable& variable : table) {
        encoder.text(variable.name);
        encoder.number(static_cast<std::uint64_t>(variable.type));
        encoder.shape(variable.shape);
        encoder.number((variable.owns_range ? 1U : 0U) + (variable.has_steps ? 2U : 0U) +
                       (variable.is_declared_unsigned ? 4U : 0U));
    }
}

RecordedTable decode_table(Decoder& decoder) {
    RecordedTable table;
    for (std::uint64_t left = decoder.below(most_variables + 1); left > 0; --left) {
        RecordedVariable& variable = table.emplace_back();
        variable.name = decoder.text();
        variable.type = static_cast<Type>(decoder.below(type_names.size()));
        variable.shape = decoder.shape();
        const std::uint64_t flags = decoder.below(variable.type <= Type::int64 ? 8 : 4);
        variable.owns_range = (flags & 1U) != 0;
        variable.has_steps = (flags & 2U) != 0;
        variable.is_declared_unsigned = (flags & 4U) != 0;
        if (variable.has_steps && variable.shape.empty()) {
            fail(ErrorCode::bad_file, "a scalar has steps");
        }
    }
    return table;
}

}  // namespace slabio::detail
