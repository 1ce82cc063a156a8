#include "schema/change.hpp"

#include <algorithm>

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

SchemaChange additions_to(const Schema& base, const SchemaParts& parts) {
    SchemaChange change;
    const auto add = [&](const auto& owner, const auto* old, bool of_variable, auto& new_ones) {
        if (old == nullptr) {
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
    for (const GroupDefinition& group : parts.groups) {
        add(group, base.find_group(group.name), false, change.groups);
    }
    std::ranges::copy_if(parts.dimensions, std::back_inserter(change.dimensions),
                         [&](const Dimension& each) { return base.find_dimension(each.name) == nullptr; });
    for (const VariableDefinition& variable : parts.variables) {
        const VariableDefinition* old = base.find_variable(variable.name);
        add(variable, old, true, change.variables);
        if (old != nullptr && variable.masked && !old->masked) {
            change.masked.push_back(variable.name);
        }
    }
    return change;
}

}  // namespace slabio::detail
