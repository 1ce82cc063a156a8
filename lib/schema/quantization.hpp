#pragma once

// Which variables are rounded to fewer bits, and how a file says so: with NetCDF's attribute, and as
// section 8.4 of the CF conventions has it.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <slabio/settings.hpp>

#include "schema/change.hpp"

namespace slabio::detail {

/// The most that rounding a variable adds to a classic file's header.
inline constexpr std::size_t quantization_header_bytes = 384;

/// 0 unless it is a float or a complex number.
std::size_t mantissa_bits(Type type);

/// For some new variables of a schema: the bits that they are rounded to, or 0. The setting passes over what
/// is no float or has fewer bits, over scalars, and over coordinates and their like, which CF rules out.
std::vector<std::size_t> significant_bits_for(std::span<const VariableDefinition> variables,
                                              const Schema& schema, const Settings& settings);

/// By NetCDF's attribute; 0 if it has none that makes sense.
std::size_t declared_significant_bits(const VariableDefinition& variable);

/// Adds to a change of `schema` whatever is lacking to say that a variable of either is rounded.
void declare_rounding(SchemaChange& change, const Schema& schema, const std::string& variable,
                      std::size_t bits);

/// The name of slabio's quantization variable in a schema, or the one that it would get.
std::string quantization_variable_in(const Schema& schema);

}  // namespace slabio::detail
