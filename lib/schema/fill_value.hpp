#pragma once

#include <optional>

#include <slabio/schema.hpp>

namespace slabio::detail {

/// `value` as the fill value of a variable of `type`: one number of that type, or of a complex type's parts.
/// Floats are rounded; anything else that would change throws.
AttributeValue as_fill_value(const AttributeValue& value, Type type);

/// The variable's fill value, or else NetCDF's default for its type.
AttributeValue fill_or_default(const VariableDefinition& variable);

/// The value that takes no part in the variable's statistics.
std::optional<AttributeValue> ignored_value(const VariableDefinition& variable);

}  // namespace slabio::detail
