#include "formats/trial.hpp"

#include <algorithm>

#include "formats/built.hpp"
#include "schema/facts.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

bool is_plain(std::string_view name) {
    constexpr std::size_t longest = 128;
    const auto is_alphanumeric = [](char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    };
    return !name.empty() && name.size() <= longest && is_alphanumeric(name[0]) &&
           std::ranges::all_of(
               name, [&](char c) { return is_alphanumeric(c) || c == '_' || c == '-' || c == '.'; });
}

bool is_plain(const Attribute& attribute) {
    const auto has_null = [](const std::string& each) { return each.find('\0') != std::string::npos; };
    return (is_plain(attribute.name) || attribute.name == fill_attribute) && attribute.value.size() > 0 &&
           std::ranges::none_of(attribute.value.strings(), has_null);
}

/// Its variables are scalars.
class Sample {
public:
    void add(const std::string& owner, bool of_variable, std::span<const Attribute> attributes, bool is_new) {
        const bool has_plain_name = !is_new || owner.empty() || is_plain(leaf_of(owner));
        if (has_plain_name && std::ranges::all_of(attributes, [](auto& each) { return is_plain(each); })) {
            return;
        }
        is_empty = false;
        if (!of_variable) {
            schema.group(owner);
        } else if (schema.find_variable(owner) == nullptr) {
            schema.variable<int>(owner);
        }
        for (const Attribute& each : attributes) {
            if (!is_plain(each)) {
                of_variable ? schema.attribute(*schema.find_variable(owner), each.name, each.value)
                            : schema.attribute(Group{owner}, each.name, each.value);
            }
        }
    }

    void add(const Dimension& dimension) {
        if (!is_plain(leaf_of(dimension.name))) {
            is_empty = false;
            schema.dimension(dimension.name, 1);
        }
    }

    Schema schema;
    bool is_empty = true;
};

}  // namespace

Contents read_back(Format format, const std::filesystem::path& path, const Blueprint& blueprint) {
    const Schema& schema = blueprint.schema;
    Recorded recorded;
    recorded.is_open = true;
    for (const VariableDefinition& variable : schema.variables()) {
        if (!is_complex(variable.type)) {
            recorded.real_variables.insert(variable.name);
        }
        recorded.has_steps[variable.name] = variable.has_steps();
        if (variable.chunking.growing) {
            recorded.growing.insert(variable.name);
        }
        if (blueprint.original != nullptr && blueprint.original->contents.unscaled.contains(variable.name)) {
            recorded.dimensions[variable.name] = variable.dimensions;
        }
    }
    Contents contents = open_for_reading(format, FileImage(path))->describe(recorded);
    // A copy may have more variables: second names, and those whose chunks were carried over as they are.
    std::vector<VariableDefinition> variables = contents.schema.variables();
    std::erase_if(variables, [&](const VariableDefinition& variable) {
        return blueprint.original != nullptr && schema.find_variable(variable.name) == nullptr &&
               blueprint.original->contents.schema.find_variable(variable.name) != nullptr;
    });
    if (const auto difference = first_difference(
            stored_facts(parts_of(schema)), "in the schema",
            stored_facts({contents.schema.groups(), contents.schema.dimensions(), variables}),
            "in the file")) {
        fail(ErrorCode::unsupported, "{} cannot hold the schema as it is: {}", title_of(format), *difference);
    }
    return contents;
}

void try_unusual_parts(Format format, const SchemaParts& parts) {
    Sample sample;
    for (const GroupDefinition& group : parts.groups) {
        sample.add(group.name, false, group.attributes, true);
    }
    for (const Dimension& dimension : parts.dimensions) {
        sample.add(dimension);
    }
    for (const VariableDefinition& variable : parts.variables) {
        sample.add(variable.name, true, variable.attributes, true);
    }
    for (const AttributeChange& each : parts.attributes) {
        sample.add(each.owner, each.of_variable, {&each.attribute, 1}, false);
    }
    if (sample.is_empty) {
        return;
    }
    const std::size_t variables = sample.schema.variables().size();
    const Blueprint blueprint{sample.schema, std::vector<Shape>(variables),
                              std::vector<CompressionSettings>(variables), "trial"};
    const PosixFile image = PosixFile::in_memory();
    library_for(format).create_strictly(image.path(), blueprint, {});
    read_back(format, image.path(), blueprint);
}

}  // namespace slabio::detail
