#pragma once

#include <string>
#include <string_view>

#include <slabio/schema.hpp>

namespace slabio::detail {

inline constexpr std::string_view reserved_prefix = "_slabio";
/// The global attribute that marks a file as slabio's.
inline constexpr const char* label_attribute = "_slabio";
/// The libraries take a time that grows with the square of this.
inline constexpr std::size_t most_group_levels = 512;
inline constexpr const char* fill_attribute = "_FillValue";
/// As xarray marks booleans.
inline constexpr const char* boolean_attribute = "dtype";
inline constexpr const char* boolean_mark = "bool";
inline constexpr const char* range_attribute = "actual_range";
inline constexpr const char* triangle_attribute = "stored_triangle";
/// The trailing dimension that holds a complex number's parts in NetCDF.
inline constexpr const char* complex_dimension = "complex";

/// "a/b" for "a/b/c"; empty for a name in the root group.
inline std::string parent_of(std::string_view name) {
    const std::size_t slash = name.rfind('/');
    return std::string(name.substr(0, slash == std::string_view::npos ? 0 : slash));
}

/// "c" for "a/b/c".
inline std::string leaf_of(std::string_view name) {
    return std::string(name.substr(name.rfind('/') + 1));
}

inline std::string joined(const std::string& group, const std::string& leaf) {
    return group.empty() ? leaf : group + "/" + leaf;
}

/// Whether a variable may use a dimension: it must be in the variable's group or in one above.
inline bool can_see(std::string_view variable, std::string_view dimension) {
    return variable.starts_with(joined(parent_of(dimension), ""));
}

inline std::string group_title(const std::string& group) {
    return group.empty() ? "the file" : "group \"" + group + "\"";
}

inline std::string variable_title(const std::string& variable) {
    return "variable \"" + variable + "\"";
}

inline std::string dimension_title(const std::string& dimension) {
    return "dimension \"" + dimension + "\"";
}

inline std::string attribute_title(const std::string& attribute, const std::string& owner_title) {
    return "attribute \"" + attribute + "\" of " + owner_title;
}

inline bool is_complex_dimension(const Dimension& dimension) {
    return dimension.length == 2 && leaf_of(dimension.name) == complex_dimension;
}

/// Whether this is a real variable laid out as a complex one: floats with a last dimension `complex` of 2.
inline bool spells_out_complex(const VariableDefinition& variable) {
    return (variable.type == Type::float32 || variable.type == Type::float64) && !variable.shape.empty() &&
           is_complex_dimension({variable.dimensions.back(), variable.shape[variable.shape.size() - 1]});
}

/// The complex type made of two `part`s.
constexpr Type complex_of(Type part) {
    return part == Type::float32 ? Type::complex64 : Type::complex128;
}

}  // namespace slabio::detail
