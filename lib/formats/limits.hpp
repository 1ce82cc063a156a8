#pragma once

#include "formats/backend.hpp"

namespace slabio::detail {

/// Each gets its place when its variable is defined, or grows.
inline constexpr std::size_t most_chunks = std::size_t{1} << 28U;
inline constexpr std::size_t most_steps = std::size_t{1} << 32U;

/// The dimension for a complex variable's parts in NetCDF: the schema's nearest `complex`, or else one in the
/// root group. Throws unless that can have a length of 2.
std::string parts_dimension_of(const Schema& schema, const std::string& variable);

/// Throws, naming all that the format is known to refuse, so that the user hears of it at once.
void check_format_holds(Format format, const Blueprint& blueprint);

/// A variable's shape, with one step or row if it has none yet.
Shape with_a_step(const VariableDefinition& variable);

}  // namespace slabio::detail
