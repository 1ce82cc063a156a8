#pragma once

#include <optional>

#include <slabio/schema.hpp>

namespace slabio::detail {

/// `value` as the fill value of a variable of `type`: one number of that type, or of a complex type's parts.
/// Floats are rounded; anything else that would change throws.
AttributeValue as_fill_value(const AttributeValue& value, Type type);

/// The variable's fill value, or else NetCDF's default for its type.
AttributeValue fill_or_default(const VariableDefinition& variable);

/// One real number of `value` as a real `type`. Floats are rounded; nothing if it would change otherwise.
std::optional<AttributeValue> nearest_as(Type type, const AttributeValue& value, std::size_t index);
/// The same, if the type has it exactly.
std::optional<AttributeValue> exactly_as(Type type, const AttributeValue& value, std::size_t index);
/// What `Missing::fill` gives, as one real number. `own_fill` is the dataset's, or empty.
std::vector<std::byte> fill_of_missing(const VariableDefinition& variable,
                                       std::span<const std::byte> own_fill);

}  // namespace slabio::detail
