#include "schema/change.hpp"

#include <algorithm>
#include <set>

#include "schema/access.hpp"
#include "schema/names.hpp"

namespace slabio::detail {

std::string AttributeChange::title() const {
    return attribute_title(attribute.name, of_variable ? variable_title(owner) : group_title(owner));
}

void SchemaChange::apply_to(Schema& schema) const {
    for (const GroupDefinition& group : groups) {
        schema.group(group.name);
        for (const auto& [name, value] : group.attributes) {
            schema.attribute(group, name, value);
        }
    }
    for (const Dimension& dimension : dimensions) {
        dimension.growing ? schema.growing_dimension(dimension.name, dimension.length)
                          : schema.dimension(dimension.name, dimension.length);
        if (dimension.unlimited) {
            schema.set_steps(dimension.name, dimension.length);
        }
    }
    for (const VariableDefinition& variable : variables) {
        std::vector<Dimension> own;
        for (const std::string& name : variable.dimensions) {
            own.push_back(*schema.find_dimension(name));
        }
        const AnyVariable made = schema.variable(variable.name, variable.type, own,
                                                 {.masked = variable.masked, .fill = variable.fill});
        for (const auto& [name, value] : variable.attributes) {
            schema.attribute(made, name, value);
        }
    }
    for (const auto& [owner, of_variable, attribute] : attributes) {
        of_variable ? schema.attribute(*schema.find_variable(owner), attribute.name, attribute.value)
                    : schema.attribute(Group{owner}, attribute.name, attribute.value);
    }
    for (const std::string& name : masked) {
        SchemaAccess::mask(schema, name);
    }
}

SchemaChange additions_to(const Schema& base, const Schema& in_file) {
    SchemaChange change;
    const auto add = [&](const auto& owner, bool of_variable, auto& new_ones) {
        if (of_variable ? base.find_variable(owner.name) == nullptr
                        : base.find_group(owner.name) == nullptr) {
            new_ones.push_back(owner);
            return;
        }
        for (const Attribute& attribute : owner.attributes) {
            if (const auto* value =
                    SchemaAccess::find_attribute(base, owner.name, of_variable, attribute.name);
                value == nullptr || *value != attribute.value) {
                change.attributes.push_back({owner.name, of_variable, attribute});
            }
        }
    };
    for (const GroupDefinition& group : in_file.groups()) {
        add(group, false, change.groups);
    }
    std::set<std::string_view> used;
    for (const VariableDefinition& variable : in_file.variables()) {
        add(variable, true, change.variables);
        used.insert(variable.dimensions.begin(), variable.dimensions.end());
    }
    for (const Dimension& dimension : in_file.dimensions()) {
        // Until a variable has it, a file does not tell whether an empty one is for steps or for rows.
        const bool is_idle =
            !used.contains(dimension.name) &&
            (dimension.length == 0 || (dimension.unlimited && base.find_unlimited() != nullptr));
        if (base.find_dimension(dimension.name) == nullptr && !is_idle) {
            change.dimensions.push_back(dimension);
        }
    }
    return change;
}

}  // namespace slabio::detail
