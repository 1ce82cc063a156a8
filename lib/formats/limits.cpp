#include "formats/limits.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "geometry/tiling.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

using Things = std::vector<std::string>;

/// Whether the format spells out its dimensions with an attribute of this name. `variable` is null for a
/// group.
bool is_reserved(Format format, const Attribute& attribute, const VariableDefinition* variable) {
    const std::string& name = attribute.name;
    const bool is_of_scales = name == "CLASS" || name == "NAME" || name == "REFERENCE_LIST";
    if (format == Format::hdf5 && is_of_scales) {
        return variable != nullptr &&
               (variable->dimensions == std::vector{variable->name} ||
                (name == "CLASS" && to_string(attribute.value) == R"("DIMENSION_SCALE")"));
    }
    return format != Format::cdf5 &&
           (is_of_scales || name == "DIMENSION_LIST" || name == "_NCProperties" || name == "_Netcdf4Dimid" ||
            name == "_Netcdf4Coordinates" || name == "_nc3_strict");
}

void check_attributes(Format format, const std::vector<Attribute>& attributes, const std::string& owner,
                      const VariableDefinition* variable, Things& things) {
    for (const Attribute& attribute : attributes) {
        const std::string title = attribute_title(attribute.name, owner);
        if (format != Format::hdf5 && is_complex(attribute.value.type())) {
            things.push_back("the complex " + title);
        } else if (attribute.value.is_string_list() &&
                   (format == Format::netcdf4_classic ||
                    (format == Format::cdf5 && attribute.value.size() != 1))) {
            things.push_back("the list of strings in " + title);
        } else if (is_reserved(format, attribute, variable)) {
            things.push_back(title + ", whose name it reserves");
        }
    }
}

/// Only CDF-5 and NetCDF-4 have the others.
void check_classic_types(const SchemaParts& parts, Things& things) {
    const auto check = [&](Type type, const std::string& title) {
        constexpr std::array lacking{Type::uint8, Type::uint16, Type::uint32, Type::int64, Type::uint64};
        if (std::ranges::count(lacking, type) > 0) {
            things.push_back(fmt::format("the type {} of {}", to_string(type), title));
        }
    };
    const auto check_all = [&](const std::vector<Attribute>& attributes, const std::string& owner) {
        for (const auto& [name, value] : attributes) {
            check(name == fill_attribute ? Type::int8 : value.type(), attribute_title(name, owner));
        }
    };
    for (const GroupDefinition& group : parts.groups) {
        check_all(group.attributes, group_title(group.name));
    }
    for (const VariableDefinition& variable : parts.variables) {
        check(variable.type, variable_title(variable.name));
        check_all(variable.attributes, variable_title(variable.name));
    }
    for (const AttributeChange& each : parts.attributes) {
        check(each.attribute.value.type(), each.title());
    }
}

/// The format takes a length of 0 for unlimited.
void check_classic_dimensions(const Blueprint& blueprint, Things& things) {
    const Schema& schema = blueprint.schema;
    const Dimension* unlimited = schema.find_unlimited();
    for (const Dimension& dimension : blueprint.parts.dimensions) {
        if (dimension.growing) {
            things.push_back("the growing " + dimension_title(dimension.name) + ": only its steps can grow");
        }
        if (dimension.length > 0 || dimension.grows()) {
            continue;
        }
        const bool comes_first = std::ranges::all_of(schema.variables(), [&](const VariableDefinition& each) {
            const auto uses = std::ranges::count(each.dimensions, dimension.name);
            return uses == 0 || (uses == 1 && each.dimensions[0] == dimension.name);
        });
        if (unlimited != nullptr || !comes_first) {
            things.push_back(
                dimension_title(dimension.name) +
                ": it takes a length of 0 for unlimited, and has one such dimension, which varies slowest");
        }
        unlimited = &dimension;
    }
}

void check_counts(const Blueprint& blueprint) {
    for (const Dimension& dimension : blueprint.parts.dimensions) {
        if (dimension.unlimited && dimension.length > most_steps) {
            fail(ErrorCode::unsupported, "{} starts with {} steps, and the limit is {}",
                 dimension_title(dimension.name), dimension.length, most_steps);
        }
    }
    std::size_t chunks = 0;
    for (std::size_t i = 0; i < blueprint.parts.variables.size(); ++i) {
        const VariableDefinition& variable = blueprint.parts.variables[i];
        if ((chunks += chunk_count(with_a_step(variable), blueprint.chunks[i])) > most_chunks) {
            fail(ErrorCode::unsupported, "{} brings the file to {} chunks, and the limit is {}",
                 variable_title(variable.name), chunks, most_chunks);
        }
    }
}

}  // namespace

Shape with_a_step(const VariableDefinition& variable) {
    return variable.grows() && variable.shape[0] == 0 ? steps_of(variable.shape, 0, 1).count : variable.shape;
}

std::string parts_dimension_of(const Schema& schema, const std::string& variable) {
    std::string group = parent_of(variable);
    while (!group.empty() && schema.find_dimension(joined(group, complex_dimension)) == nullptr) {
        group = parent_of(group);
    }
    std::string name = joined(group, complex_dimension);
    if (const Dimension* own = schema.find_dimension(name); own != nullptr && own->length != 2) {
        fail(ErrorCode::unsupported, "{} has a length of {}, but NetCDF needs it to be 2 for the complex {}",
             dimension_title(name), own->length, variable_title(variable));
    }
    return name;
}

void check_format_holds(Format format, const Blueprint& blueprint) {
    check_counts(blueprint);
    const Format exact = blueprint.exact_format == Format::automatic ? format : blueprint.exact_format;
    if (blueprint.original != nullptr && blueprint.original->format == exact) {
        return;
    }
    format = exact == Format::netcdf4_classic ? exact : format;
    const bool is_classic_model = format == Format::cdf5 || format == Format::netcdf4_classic;
    Things things;
    for (const GroupDefinition& group : blueprint.parts.groups) {
        if (is_classic_model && !group.name.empty()) {
            things.push_back(group_title(group.name));
        }
        check_attributes(format, group.attributes, group_title(group.name), nullptr, things);
    }
    for (const VariableDefinition& variable : blueprint.parts.variables) {
        check_attributes(format, variable.attributes, variable_title(variable.name), &variable, things);
        if (format != Format::hdf5 && is_complex(variable.type)) {
            parts_dimension_of(blueprint.schema, variable.name);
        }
    }
    for (const auto& [owner, of_variable, attribute] : blueprint.parts.attributes) {
        check_attributes(format, {attribute}, of_variable ? variable_title(owner) : group_title(owner),
                         of_variable ? blueprint.schema.find_variable(owner) : nullptr, things);
    }
    if (is_classic_model) {
        check_classic_dimensions(blueprint, things);
    }
    if (exact != family_of(exact)) {
        check_classic_types(blueprint.parts, things);
    }
    if (!things.empty()) {
        fail(ErrorCode::unsupported, "{} cannot hold {}", title_of(exact), fmt::join(things, ", nor "));
    }
}

}  // namespace slabio::detail
