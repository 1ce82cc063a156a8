#pragma once

#include <span>
#include <string>
#include <vector>

#include <slabio/schema.hpp>

#include "support/message.hpp"

namespace slabio::detail {

/// A new value for an attribute of a group or a variable that is there already.
struct AttributeChange {
    std::string owner;
    bool of_variable;
    Attribute attribute;

    [[nodiscard]] std::string title() const;
};

/// Things to be defined: all of a schema, or a change of one. It refers to that.
struct SchemaParts {
    std::span<const GroupDefinition> groups;
    std::span<const Dimension> dimensions;
    std::span<const VariableDefinition> variables;
    std::span<const AttributeChange> attributes{};
};

inline SchemaParts parts_of(const Schema& schema) {
    return {schema.groups(), schema.dimensions(), schema.variables()};
}

/// What is added to a schema. Nothing is ever taken from one.
struct SchemaChange {
    std::vector<GroupDefinition> groups{};
    std::vector<Dimension> dimensions{};
    std::vector<VariableDefinition> variables{};
    std::vector<AttributeChange> attributes{};
    std::vector<std::string> masked{};  ///< variables that are there already, and become so

    [[nodiscard]] SchemaParts parts() const { return {groups, dimensions, variables, attributes}; }
    /// Whether the file gets nothing from it.
    [[nodiscard]] bool leaves_file() const {
        return groups.empty() && dimensions.empty() && variables.empty() && attributes.empty() &&
               masked.empty();
    }
    void apply_to(Schema& schema) const;
};

inline Schema schema_of(const SchemaChange& all) {
    Schema schema;
    all.apply_to(schema);
    return schema;
}

/// The parts that `base` lacks, and the attributes that it has otherwise.
SchemaChange additions_to(const Schema& base, const SchemaParts& parts);

template <>
struct MessageForm<AttributeValue> {
    static void put(Encoder& encoder, const AttributeValue& value) {
        pack_into(encoder, value.is_string_list(), value.strings(), value.type(), value.bytes());
    }
    static AttributeValue take(Decoder& decoder) {
        const auto [is_list, strings] = unpack<std::pair<bool, std::vector<std::string>>>(decoder);
        const auto [type, bytes] = unpack<std::pair<Type, Bytes>>(decoder);
        return is_list ? AttributeValue(strings) : AttributeValue(type, bytes);
    }
};
template <>
inline constexpr auto members_of<Attribute> = std::tuple(&Attribute::name, &Attribute::value);
template <>
inline constexpr auto members_of<GroupDefinition> = std::tuple(&GroupDefinition::name,
                                                               &GroupDefinition::attributes);
template <>
inline constexpr auto members_of<Dimension> = std::tuple(&Dimension::name, &Dimension::length,
                                                         &Dimension::unlimited, &Dimension::growing);
/// Without its chunk hints and compression. It stays masked only if a change lists it so.
template <>
inline constexpr auto members_of<VariableDefinition> = std::tuple(&VariableDefinition::name,
                                                                  &VariableDefinition::type,
                                                                  &VariableDefinition::dimensions,
                                                                  &VariableDefinition::attributes,
                                                                  &VariableDefinition::fill);
template <>
inline constexpr auto members_of<AttributeChange> = std::tuple(&AttributeChange::owner,
                                                               &AttributeChange::of_variable,
                                                               &AttributeChange::attribute);
template <>
inline constexpr auto members_of<SchemaChange> = std::tuple(&SchemaChange::groups, &SchemaChange::dimensions,
                                                            &SchemaChange::variables,
                                                            &SchemaChange::attributes, &SchemaChange::masked);

}  // namespace slabio::detail
