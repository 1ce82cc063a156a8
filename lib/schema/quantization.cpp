#include "schema/quantization.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>
#include <sstream>

#include "schema/names.hpp"
#include "support/visit_type.hpp"

namespace slabio::detail {
namespace {

constexpr const char* netcdf_bits_attribute = "_QuantizeBitRoundNumberOfSignificantBits";

/// Empty if it is absent, or no single text.
std::string text_attribute(const VariableDefinition& variable, const char* name) {
    const AttributeValue* value = find_attribute(variable.attributes, name);
    const bool is_text = value != nullptr && value->type() == Type::character &&
                         (!value->is_string_list() || value->size() == 1);
    return is_text ? value->text() : "";
}

/// The names, without their groups, of the variables that tell where others' cells are.
std::set<std::string> geometry_of(const Schema& schema) {
    std::set<std::string> names;
    for (const VariableDefinition& variable : schema.variables()) {
        for (const char* role : {"coordinates", "bounds", "climatology", "formula_terms", "cell_measures"}) {
            std::istringstream words(text_attribute(variable, role));
            for (std::string word; words >> word;) {
                names.insert(leaf_of(word));
            }
        }
    }
    return names;
}

}  // namespace

std::size_t mantissa_bits(Type type) {
    if (part_type(type) == Type::float32) {
        return std::numeric_limits<float>::digits - 1;
    }
    return part_type(type) == Type::float64 ? std::numeric_limits<double>::digits - 1 : 0;
}

std::vector<std::size_t> significant_bits_for(std::span<const VariableDefinition> variables,
                                              const Schema& schema, const Settings& settings) {
    std::vector<std::size_t> all;
    std::optional<std::set<std::string>> geometry;
    for (const VariableDefinition& variable : variables) {
        const std::size_t bits = settings_for(settings, variable).compression.significant_bits;
        const std::string leaf = leaf_of(variable.name);
        if (bits > 0 && !geometry) {
            geometry = geometry_of(schema);
        }
        const bool applies = bits > 0 && bits <= mantissa_bits(variable.type) && !variable.shape.empty() &&
                             !(variable.shape.size() == 1 && leaf_of(variable.dimensions[0]) == leaf) &&
                             !geometry->contains(leaf);
        all.push_back(applies ? bits : 0);
    }
    return all;
}

std::size_t declared_significant_bits(const VariableDefinition& variable) {
    const AttributeValue* value = find_attribute(variable.attributes, netcdf_bits_attribute);
    if (value == nullptr || value->type() > Type::uint64 || value->size() != 1) {
        return 0;
    }
    const double bits = to_double(load_number(value->type(), value->bytes().data()));
    return bits > 0 && bits <= static_cast<double>(mantissa_bits(variable.type))
               ? static_cast<std::size_t>(bits)
               : 0;
}

std::string quantization_variable_in(const Schema& schema) {
    const auto is_another_thing = [&](const std::string& name) {
        const VariableDefinition* variable = schema.find_variable(name);
        return variable == nullptr
                   ? schema.find_group(name) != nullptr || schema.find_dimension(name) != nullptr
                   : variable->type != Type::character || !variable->shape.empty() ||
                         !text_attribute(*variable, "implementation").starts_with("slabio ");
    };
    std::string name = "quantization_info";
    for (int number = 2; is_another_thing(name); ++number) {
        name = fmt::format("quantization_info_{}", number);
    }
    return name;
}

void declare_rounding(SchemaChange& change, const Schema& schema, const std::string& variable,
                      std::size_t bits) {
    const auto added = std::ranges::find(change.variables, variable, &VariableDefinition::name);
    const bool is_new = added != change.variables.end();
    // Values that were rounded before, and further, gain no precision.
    if (const std::size_t declared =
            declared_significant_bits(is_new ? *added : *schema.find_variable(variable));
        declared > 0 && declared <= bits) {
        return;
    }
    const std::string info = quantization_variable_in(schema);
    for (const Attribute& attribute : {Attribute{netcdf_bits_attribute, static_cast<std::int32_t>(bits)},
                                       {"quantization", info},
                                       {"quantization_nsb", static_cast<std::int32_t>(bits)}}) {
        if (is_new) {
            std::erase_if(added->attributes,
                          [&](const Attribute& old) { return old.name == attribute.name; });
            added->attributes.push_back(attribute);
        } else {
            change.attributes.push_back({variable, true, attribute});
        }
    }
    if (schema.find_variable(info) == nullptr &&
        std::ranges::count(change.variables, info, &VariableDefinition::name) == 0) {
        VariableDefinition& container = change.variables.emplace_back();
        container.name = info;
        container.type = Type::character;
        container.attributes.push_back({"algorithm", "bitround"});
        container.attributes.push_back({"implementation", "slabio version " SLABIO_VERSION});
    }
}

}  // namespace slabio::detail
