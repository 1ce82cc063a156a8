#include "schema/change.hpp"

#include <algorithm>
#include <set>

#include "schema/access.hpp"
#include "schema/names.hpp"

namespace slabio::detail {
namespace {

void encode_attribute(Encoder& encoder, const Attribute& attribute) {
    const AttributeValue& value = attribute.value;
    encoder.text(attribute.name);
    encoder.number(value.is_string_list() ? type_names.size() + value.size()
                                          : static_cast<std::size_t>(value.type()));
    for (const std::string& each : value.strings()) {
        encoder.text(each);
    }
    encoder.blob(value.bytes());
}

Attribute decode_attribute(Decoder& decoder) {
    std::string name = decoder.text();
    const std::size_t kind = decoder.number();
    std::vector<std::string> strings(kind - std::min(kind, type_names.size()));
    std::ranges::generate(strings, [&] { return decoder.text(); });
    const ByteSpan bytes = decoder.blob();
    return {std::move(name), kind < type_names.size() ? AttributeValue(static_cast<Type>(kind), bytes)
                                                      : AttributeValue(std::move(strings))};
}

template <class Thing, class EncodeOne>
void encode_each(Encoder& encoder, const std::vector<Thing>& things, EncodeOne encode_one) {
    encoder.number(things.size());
    for (const Thing& thing : things) {
        encode_one(encoder, thing);
    }
}

template <class DecodeOne>
auto decode_each(Decoder& decoder, DecodeOne decode_one) {
    std::vector<decltype(decode_one(decoder))> things;
    for (std::size_t left = decoder.number(); left > 0; --left) {
        things.push_back(decode_one(decoder));
    }
    return things;
}

}  // namespace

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

void encode(Encoder& encoder, const SchemaChange& change) {
    encode_each(encoder, change.groups, [](Encoder& to, const GroupDefinition& group) {
        to.text(group.name);
        encode_each(to, group.attributes, encode_attribute);
    });
    encode_each(encoder, change.dimensions, [](Encoder& to, const Dimension& dimension) {
        to.text(dimension.name);
        to.shape({dimension.length, dimension.unlimited ? 1U : 0U, dimension.growing ? 1U : 0U});
    });
    encode_each(encoder, change.variables, [](Encoder& to, const VariableDefinition& variable) {
        to.text(variable.name);
        to.number(static_cast<std::uint64_t>(variable.type));
        encode_each(to, variable.dimensions, [](Encoder& list, const std::string& name) { list.text(name); });
        encode_each(to, variable.attributes, encode_attribute);
        to.number(static_cast<std::uint64_t>(variable.fill));
    });
    encode_each(encoder, change.attributes, [](Encoder& to, const AttributeChange& each) {
        to.text(each.owner);
        to.number(each.of_variable ? 1 : 0);
        encode_attribute(to, each.attribute);
    });
    encode_each(encoder, change.masked, [](Encoder& to, const std::string& name) { to.text(name); });
}

SchemaChange decode_schema_change(Decoder& decoder) {
    return {decode_each(decoder,
                        [](Decoder& from) {
                            return GroupDefinition{{from.text()}, decode_each(from, decode_attribute)};
                        }),
            decode_each(decoder,
                        [](Decoder& from) {
                            std::string name = from.text();
                            const Shape fields = from.shape();
                            return Dimension{std::move(name), fields[0], fields[1] == 1, fields[2] == 1};
                        }),
            decode_each(decoder,
                        [](Decoder& from) {
                            return VariableDefinition{
                                {from.text(), static_cast<Type>(from.number())},
                                decode_each(from, [](Decoder& list) { return list.text(); }),
                                decode_each(from, decode_attribute),
                                {},
                                false,
                                {},
                                static_cast<Fill>(from.number())};
                        }),
            decode_each(decoder,
                        [](Decoder& from) {
                            return AttributeChange{from.text(), from.number() == 1, decode_attribute(from)};
                        }),
            decode_each(decoder, [](Decoder& from) { return from.text(); })};
}

}  // namespace slabio::detail
