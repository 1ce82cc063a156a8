#include <fmt/ranges.h>

#include <algorithm>

#include "casts.hpp"
#include "schema/conventions.hpp"
#include "schema/fill_value.hpp"
#include "schema/lookup.hpp"
#include "support/bytes.hpp"
#include "support/fail.hpp"

namespace slabio::python {
namespace {

using detail::fail;
using Lengths = std::vector<std::size_t>;

nb::bytes bytes_of(detail::ByteSpan bytes) {
    return nb::bytes(bytes.data(), bytes.size());
}

template <class Names>
std::size_t place_among(const Names& names, const std::string& name, std::string_view kind) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
        fail(ErrorCode::invalid_argument, "slabio has no {} \"{}\", only {}", kind, name,
             fmt::join(names, ", "));
    }
    return static_cast<std::size_t>(found - names.begin());
}

ChunkSize chunk_size_from(const std::variant<std::size_t, Lengths, std::string>& chunks) {
    if (const auto* rule = std::get_if<std::string>(&chunks)) {
        return static_cast<ChunkRule>(place_among(chunk_rule_names, *rule, "chunk rule"));
    }
    const auto* edge = std::get_if<std::size_t>(&chunks);
    return edge != nullptr ? ChunkSize(*edge) : ChunkSize(Shape(std::get<Lengths>(chunks)));
}

void add_variable(Schema& schema, const std::string& name, const std::string& type,
                  const std::vector<std::string>& dimensions, const nb::kwargs& options) {
    std::vector<Dimension> own;
    for (const std::string& each : dimensions) {
        if (schema.find_dimension(each) == nullptr) {
            fail(ErrorCode::not_found, R"(variable "{}": there is no dimension "{}")", name, each);
        }
        own.push_back(*schema.find_dimension(each));
    }
    constexpr std::array<std::string_view, 3> triangles{"none", "lower", "upper"};
    constexpr std::array<std::string_view, 3> codecs{"none", "deflate", "zstd"};
    constexpr std::array<std::string_view, 4> fills{"auto", "none", "unwritten", "first"};
    const auto codec = nb::cast<std::optional<std::string>>(options["compression"]);
    const auto bands = nb::cast<std::pair<std::size_t, std::size_t>>(options["bands"]);
    schema.variable(
        name, type_named(type), own,
        {nb::cast<Lengths>(options["block"]),
         chunk_size_from(nb::cast<std::variant<std::size_t, Lengths, std::string>>(options["chunks"])),
         static_cast<Triangle>(
             place_among(triangles, nb::cast<std::string>(options["triangle"]), "triangle")),
         options["fill_value"].is_none() ? std::nullopt : std::optional(value_from(options["fill_value"])),
         {bands.first, bands.second, nb::cast<Lengths>(options["k_grid"])},
         nb::cast<bool>(options["masked"]),
         nb::cast<bool>(options["boolean"]),
         {codec ? std::optional(static_cast<Codec>(place_among(codecs, *codec, "compression")))
                : std::nullopt,
          nb::cast<std::optional<std::size_t>>(options["level"]),
          nb::cast<std::optional<bool>>(options["shuffle"]),
          nb::cast<std::optional<std::size_t>>(options["significant_bits"])},
         static_cast<Fill>(place_among(fills, nb::cast<std::string>(options["fill"]), "fill"))});
}

}  // namespace

Type type_named(const std::string& name) {
    return static_cast<Type>(place_among(type_names, name, "type"));
}

nb::object raw_value_of(const AttributeValue& value) {
    if (value.is_string_list()) {
        return list_of(value.strings(), [](auto& each) { return bytes_of(detail::bytes_of(each)); });
    }
    return nb::make_tuple(std::string(to_string(value.type())), bytes_of(value.bytes()));
}

AttributeValue value_from(nb::handle raw) {
    if (const bool is_fixed = nb::isinstance<nb::dict>(raw); is_fixed || nb::isinstance<nb::list>(raw)) {
        std::vector<std::string> strings;
        for (const nb::handle each : is_fixed ? nb::object(raw["fixed_length"]) : nb::borrow(raw)) {
            const auto bytes = nb::cast<nb::bytes>(each);
            strings.emplace_back(bytes.c_str(), bytes.size());
        }
        const AttributeValue value = AttributeValue(std::move(strings)).as_array();
        return is_fixed ? value.as_fixed_length() : value;
    }
    const auto bytes = nb::cast<nb::bytes>(raw[1]);
    const AttributeValue value(type_named(nb::cast<std::string>(raw[0])),
                               {static_cast<const std::byte*>(bytes.data()), bytes.size()});
    return nb::len(raw) > 2 ? value.as_array() : value;
}

nb::dict raw_attributes_of(const std::vector<Attribute>& attributes) {
    nb::dict all;
    for (const auto& [name, value] : attributes) {
        all[nb::cast(name)] = raw_value_of(value);
    }
    return all;
}

nb::dict describe_values(const VariableDefinition& variable, std::span<const std::byte> own_fill) {
    const auto raw_or_none = [](const std::optional<AttributeValue>& value) {
        return value ? raw_value_of(*value) : nb::none();
    };
    const detail::Masking masking = detail::masking_of(variable, own_fill);
    nb::dict own;
    own["type"] = std::string(to_string(variable.type));
    own["dimensions"] = variable.dimensions;
    own["is_boolean"] = variable.is_boolean();
    own["is_unsigned"] = detail::is_declared_unsigned(variable);
    own["attributes"] = raw_attributes_of(variable.attributes);
    own["fill_value"] = raw_value_of(detail::fill_or_default(variable));
    own["masked_values"] = list_of(masking.values, raw_value_of);
    own["missing_values"] = list_of(std::span(masking.values).last(masking.missing_values), raw_value_of);
    own["valid_range"] = nb::make_tuple(raw_or_none(masking.valid_min), raw_or_none(masking.valid_max));
    return own;
}

void bind_schema(nb::module_& module) {
    nb::class_<Schema>(module, "Schema")
        .def(nb::init<>())
        .def("dimension",
             [](Schema& self, const std::string& name, std::int64_t length) { self.dimension(name, length); })
        .def("unlimited_dimension",
             [](Schema& self, const std::string& name) { self.unlimited_dimension(name); })
        .def("growing_dimension", [](Schema& self, const std::string& name,
                                     std::int64_t length) { self.growing_dimension(name, Shape(length)[0]); })
        .def("set_steps", [](Schema& self, const std::string& name,
                             std::int64_t steps) { self.set_steps(name, Shape(steps)[0]); })
        .def("groups",
             [](const Schema& self) {
                 return list_of(self.groups(), [](auto& each) {
                     return nb::make_tuple(each.name, raw_attributes_of(each.attributes));
                 });
             })
        .def("dimensions",
             [](const Schema& self) {
                 return list_of(self.dimensions(),
                                [](auto& each) { return nb::make_tuple(each.name, each.length); });
             })
        .def("variables",
             [](const Schema& self) {
                 return list_of(self.variables(), [](auto& each) {
                     return nb::make_tuple(each.name, tuple_of(each.shape), describe_values(each, {}));
                 });
             })
        .def("group", [](Schema& self, const std::string& name) { self.group(name); })
        .def("variable", add_variable)
        .def("has_dimension",
             [](const Schema& self, const std::string& name) { return self.find_dimension(name) != nullptr; })
        .def("attribute", [](Schema& self, const std::string& owner, const std::string& name,
                             nb::handle raw) {
            self.find_group(owner) != nullptr
                ? self.attribute(Group{owner}, name, value_from(raw))
                : self.attribute(self.variables()[detail::index_by_name(self, owner)], name, value_from(raw));
        });
}

}  // namespace slabio::python
