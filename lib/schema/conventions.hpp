#pragma once

// What the CF conventions' attributes mean for a variable's values, as netCDF4-python reads them.

#include <optional>
#include <vector>

#include <slabio/schema.hpp>
#include <slabio/statistics.hpp>

#include "support/bytes.hpp"

namespace slabio::detail {

/// Whether an attribute of this name has a say in what a variable's stored values mean.
bool describes_values(std::string_view attribute);

/// Whether it has signed integers that `_Unsigned` declares to be unsigned.
bool is_declared_unsigned(const VariableDefinition& variable);
/// Of a signed integer type.
Type unsigned_type(Type type);

/// The values that are no data. Each is one number of the variable's real type.
struct Masking {
    std::vector<AttributeValue> values;
    std::optional<AttributeValue> valid_min;
    std::optional<AttributeValue> valid_max;
    std::size_t missing_values = 0;  ///< how many of `values`, at their end, are the `missing_value`
};

/// Which attributes count: netCDF4-python takes only those that the variable's type has exactly, while C and
/// Fortran programs round them to it.
enum class Fit { exact, nearest };

/// `own_fill` is the fill value that the format keeps outside the attributes; empty if there is none.
Masking masking_of(const VariableDefinition& variable, ByteSpan own_fill, Fit fit = Fit::exact);

/// How stored numbers become physical ones.
struct Packing {
    Type type;  ///< of those
    std::optional<double> scale_factor;
    std::optional<double> add_offset;
};

std::optional<Packing> packing_of(const VariableDefinition& variable);

/// The attribute `actual_range` for stored values of `type` in a range that is not empty.
AttributeValue actual_range(const Range& range, Type type, const std::optional<Packing>& packing);

}  // namespace slabio::detail
