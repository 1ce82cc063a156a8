#include "formats/limits.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "geometry/tiling.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// Each gets its place when the file is created, or its step is added.
constexpr std::size_t most_chunks = std::size_t{1} << 28U;
constexpr std::size_t most_steps = std::size_t{1} << 32U;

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
        } else if (format == Format::cdf5 && attribute.value.is_string_list() &&
                   attribute.value.size() != 1) {
            things.push_back("the list of strings in " + title);
        } else if (is_reserved(format, attribute, variable)) {
            things.push_back(title + ", whose name it reserves");
        }
    }
}

/// The format takes a length of 0 for unlimited.
void check_cdf5_dimensions(const Schema& schema, Things& things) {
    const Dimension* unlimited = schema.find_unlimited();
    for (const Dimension& dimension : schema.dimensions()) {
        if (dimension.length > 0 || dimension.unlimited) {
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
    const Schema& schema = blueprint.schema;
    if (const Dimension* steps = schema.find_unlimited(); steps != nullptr && steps->length > most_steps) {
        fail(ErrorCode::unsupported, "{} starts with {} steps, and the limit is {}",
             dimension_title(steps->name), steps->length, most_steps);
    }
    std::size_t chunks = 0;
    for (std::size_t i = 0; i < schema.variables().size(); ++i) {
        const VariableDefinition& variable = schema.variables()[i];
        if ((chunks += chunk_count(with_a_step(variable), blueprint.chunks[i])) > most_chunks) {
            fail(ErrorCode::unsupported, "{} brings the file to {} chunks, and the limit is {}",
                 variable_title(variable.name), chunks, most_chunks);
        }
    }
}

}  // namespace

Shape with_a_step(const VariableDefinition& variable) {
    return variable.has_steps() && variable.shape[0] == 0 ? steps_of(variable.shape, 0, 1).count
                                                          : variable.shape;
}

void check_format_holds(Format format, const Blueprint& blueprint) {
    check_counts(blueprint);
    if (blueprint.original != nullptr && blueprint.original->format == format) {
        return;
    }
    const Schema& schema = blueprint.schema;
    Things things;
    for (const GroupDefinition& group : schema.groups()) {
        if (format == Format::cdf5 && !group.name.empty()) {
            things.push_back(group_title(group.name));
        }
        check_attributes(format, group.attributes, group_title(group.name), nullptr, things);
    }
    for (const VariableDefinition& variable : schema.variables()) {
        check_attributes(format, variable.attributes, variable_title(variable.name), &variable, things);
    }
    if (format == Format::cdf5) {
        check_cdf5_dimensions(schema, things);
    }
    if (!things.empty()) {
        fail(ErrorCode::unsupported, "{} cannot hold {}", title_of(format), fmt::join(things, ", nor "));
    }
}

}  // namespace slabio::detail
