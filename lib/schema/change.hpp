#pragma once

#include <span>
#include <string>
#include <vector>

#include <slabio/schema.hpp>

#include "support/bytes.hpp"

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

/// What a file holds that `base` lacks, or says otherwise.
SchemaChange additions_to(const Schema& base, const Schema& in_file);

/// Without the variables' chunk hints and compression. Only those that it lists as `masked` stay so.
void encode(Encoder& encoder, const SchemaChange& change);
SchemaChange decode_schema_change(Decoder& decoder);

}  // namespace slabio::detail
