// Looking into a schema from C.
#include "bindings/c/convert.hpp"
#include "pieces/conversion.hpp"
#include "schema/access.hpp"
#include "schema/lookup.hpp"
#include "schema/names.hpp"

namespace slabio::detail {
namespace {

slabio_variable_info variable_for_c(const VariableDefinition& variable, ListStore& store) {
    slabio_variable_info info{
        store.keep(variable.name),   static_cast<slabio_type>(variable.type),
        shape_for_c(variable.shape), {},
        variable.has_steps(),        static_cast<slabio_triangle>(spoken_triangle(variable.triangle())),
        variable.chunking.growing};
    for (std::size_t d = 0; d < variable.dimensions.size(); ++d) {
        info.dimension_names[spoken_place(d, variable.dimensions.size())] =
            store.keep(variable.dimensions[d]);
    }
    return info;
}

slabio_attribute_info attribute_for_c(const Attribute& attribute, ListStore& store) {
    const AttributeValue& value = attribute.value;
    std::vector<const char*> strings;
    for (const std::string& each : value.strings()) {
        strings.push_back(store.keep(each));
    }
    std::vector<std::byte> bytes = value.bytes();
    bytes.push_back({});
    return {store.keep(attribute.name), static_cast<slabio_type>(value.type()), value.is_string_list(),
            value.size(),
            value.is_string_list() ? static_cast<const void*>(store.keep(std::move(strings)))
                                   : store.keep(std::move(bytes))};
}

std::string title_in(const Schema& schema, const char* owner, const std::string& attribute) {
    const std::string name = optional_text(owner);
    return attribute_title(attribute,
                           schema.find_variable(name) != nullptr ? variable_title(name) : group_title(name));
}

template <class Item, class Thing, class Convert>
void give_one(Item** found, const Thing& thing, Convert convert) {
    std::size_t count = 0;
    give_list(found, &count, std::span(&thing, 1), convert);
}

}  // namespace

const std::vector<Attribute>& attributes_of(const Schema& schema, const char* owner) {
    const std::string name = optional_text(owner);
    if (const VariableDefinition* variable = schema.find_variable(name)) {
        return variable->attributes;
    }
    const GroupDefinition* group = schema.find_group(name);
    if (group == nullptr) {
        fail(ErrorCode::not_found, "there is no variable or group \"{}\"", name);
    }
    return group->attributes;
}

Attribute attribute_in(const Schema& schema, const char* owner, const char* given_name) {
    const std::string name = required_text(given_name, "name");
    const std::string own = optional_text(owner);
    attributes_of(schema, owner);  // which throws if there is no such owner
    const AttributeValue* value =
        SchemaAccess::find_attribute(schema, own, schema.find_variable(own) != nullptr, name);
    if (value == nullptr) {
        fail(ErrorCode::not_found, "there is no {}", title_in(schema, owner, name));
    }
    return {name, *value};
}

}  // namespace slabio::detail

using namespace slabio;
using namespace slabio::detail;

slabio_status slabio_schema_groups(const slabio_schema* schema, const char*** names, size_t* count) {
    return with(schema, [&](const auto& object) {
        give_list(names, count, object.schema.groups(),
                  [](const Group& group, ListStore& store) { return store.keep(group.name); });
    });
}

slabio_status slabio_schema_dimensions(const slabio_schema* schema, slabio_dimension_info** list,
                                       size_t* count) {
    return with(schema, [&](const auto& object) {
        give_list(list, count, object.schema.dimensions(), [](const Dimension& dimension, ListStore& store) {
            return slabio_dimension_info{store.keep(dimension.name), dimension.length, dimension.unlimited,
                                         dimension.growing};
        });
    });
}

slabio_status slabio_schema_variables(const slabio_schema* schema, slabio_variable_info** list,
                                      size_t* count) {
    return with(schema, [&](const auto& object) {
        give_list(list, count, object.schema.variables(), variable_for_c);
    });
}

slabio_status slabio_schema_attributes(const slabio_schema* schema, const char* owner,
                                       slabio_attribute_info** list, size_t* count) {
    return with(schema, [&](const auto& object) {
        give_list(list, count, attributes_of(object.schema, owner), attribute_for_c);
    });
}

slabio_status slabio_schema_find_variable(const slabio_schema* schema, const char* name,
                                          slabio_variable_info** found) {
    return with(schema, [&](const auto& object) {
        const std::size_t index = index_by_name(object.schema, required_text(name, "name"));
        give_one(found, object.schema.variables()[index], variable_for_c);
    });
}

slabio_status slabio_schema_find_attribute(const slabio_schema* schema, const char* owner, const char* name,
                                           slabio_attribute_info** found) {
    return with(schema, [&](const auto& object) {
        give_one(found, attribute_in(object.schema, owner, name), attribute_for_c);
    });
}

slabio_status slabio_schema_get_attribute(const slabio_schema* schema, const char* owner, const char* name,
                                          slabio_type type, void* values, size_t count) {
    return with(schema, [&](const auto& object) {
        const AttributeValue value = attribute_in(object.schema, owner, name).value;
        const Type to = type_from(type);
        if (value.is_string_list() || !holds_all_of(to, value.type()) || value.size() != count) {
            fail(ErrorCode::invalid_argument, "{} has {} of {}, which {} of {} cannot hold exactly",
                 title_in(object.schema, owner, name), value.size(),
                 value.is_string_list() ? "string" : to_string(value.type()), count, to_string(to));
        }
        const auto room = required_array(static_cast<std::byte*>(values), count * size_of(to), "values");
        if (to == value.type()) {
            std::ranges::copy(value.bytes(), room.begin());
        } else if (count > 0) {
            scatter(value.bytes().data(), converted(memory_at(values, room.size()), {to, value.type()}));
        }
    });
}
