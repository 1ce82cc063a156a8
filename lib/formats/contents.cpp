#include "formats/contents.hpp"

#include <algorithm>

#include "schema/access.hpp"
#include "schema/fill_value.hpp"
#include "schema/names.hpp"

namespace slabio::detail {

Bytes Contents::own_fill(const std::string& variable) const {
    const auto found = own_fills.find(variable);
    if (found == own_fills.end()) {
        return {};
    }
    const ByteSpan bytes = found->second.bytes();
    const ByteSpan part = bytes.first(size_of(part_type(found->second.type())));
    // Zeros are what HDF5 has where nobody chose, and what NetCDF-C gives to compounds and enumerations.
    const bool is_chosen = std::ranges::any_of(part, [](std::byte each) { return each != std::byte{0}; });
    return is_chosen && std::ranges::equal(part, bytes.last(part.size())) ? Bytes(part.begin(), part.end())
                                                                          : Bytes();
}

const std::string* Contents::why_unreadable(const std::string& title) const {
    const auto found = std::ranges::find_if(unreadable, [&](const std::string& line) {
        return line.starts_with(title) && line[title.size()] == ':';
    });
    return found != unreadable.end() ? &*found : nullptr;
}

bool Contents::attempt(const std::string& title, const std::function<void()>& add) {
    try {
        add();
        return true;
    } catch (const Error& error) {
        if (error.code() != ErrorCode::unsupported && error.code() != ErrorCode::invalid_argument) {
            throw;
        }
        unreadable.push_back(title + ": " + error.what());
        return false;
    }
}

namespace {

/// What is known of a dimension that can grow.
struct Uses {
    bool come_first = true;
    bool are_growing = false;
    bool may_be_steps = true;
    bool is_hinted = false;
    std::pair<std::size_t, std::size_t> count;  ///< those known to have steps, and all
};

std::map<std::string_view, Uses> uses_of(const std::vector<std::string>& unlimited, const Schema& schema,
                                         const Recorded& recorded) {
    std::map<std::string_view, Uses> all;
    for (const std::string& name : unlimited) {
        all[name].come_first = schema.find_dimension(name) != nullptr;
    }
    for (const VariableDefinition& variable : schema.variables()) {
        for (std::size_t d = 0; d < variable.dimensions.size(); ++d) {
            if (const auto found = all.find(variable.dimensions[d]); found != all.end()) {
                Uses& uses = found->second;
                const auto known = recorded.has_steps.find(variable.name);
                const bool is_known = known != recorded.has_steps.end();
                uses.come_first = uses.come_first && d == 0;
                uses.are_growing = uses.are_growing || recorded.growing.contains(variable.name);
                // NetCDF takes a fixed length of 0 for unlimited.
                uses.may_be_steps = uses.may_be_steps && (!is_known || known->second);
                uses.count = {uses.count.first + (is_known ? 1 : 0), uses.count.second + 1};
            }
        }
    }
    for (const Dimension& hint : recorded.hinted.value_or(std::vector<Dimension>())) {
        if (const auto found = all.find(hint.name); found != all.end()) {
            Uses& uses = found->second;
            uses.is_hinted = true;
            uses.are_growing = uses.are_growing || hint.growing;
            uses.count.first += hint.unlimited ? schema.variables().size() + 1 : 0;
        }
    }
    return all;
}

}  // namespace

void Contents::find_steps(const Recorded& recorded) {
    std::map<std::string_view, Uses> all = uses_of(unlimited, schema, recorded);
    std::vector<Dimension> growing;
    const std::string* best = nullptr;
    for (const std::string& name : unlimited) {
        const Uses& uses = all[name];
        if (uses.come_first && uses.are_growing) {
            growing.push_back({name, schema.find_dimension(name)->length, false, true});
        } else if (uses.come_first && uses.may_be_steps &&
                   (best == nullptr || uses.count > all[*best].count)) {
            best = &name;
        }
    }
    for (const std::string& name : unlimited) {
        if (const Uses& uses = all[name]; recorded.hinted && &name != best && uses.come_first &&
                                          !uses.are_growing && !uses.is_hinted && uses.count.first == 0 &&
                                          uses.count.second > 0) {
            growing.push_back({name, schema.find_dimension(name)->length, false, true});
        }
    }
    SchemaAccess::let_grow(schema, growing);
    if (best != nullptr) {
        schema.set_steps(*best, schema.find_dimension(*best)->length);
    }
}

void Contents::add_attributes(const Group& group, const std::vector<std::string>& names,
                              const AttributeReader& read) {
    for (const std::string& name : names) {
        if (name != label_attribute) {
            attempt(attribute_title(name, group_title(group.name)),
                    [&] { schema.attribute(group, name, read(name)); });
        } else if (group.name.empty()) {
            Contents().attempt("", [&] { label = read(name); });
        }
    }
}

void Contents::add_attributes(const AnyVariable& variable, const std::vector<std::string>& names,
                              const AttributeReader& read, const Recorded& recorded) {
    for (const std::string& name : names) {
        attempt(attribute_title(name, variable_title(variable.name)), [&] {
            const AttributeValue value = read(name);
            if (name == range_attribute && recorded.own_ranges.contains(variable.name)) {
                own_ranges.emplace(variable.name, value);
                return;
            }
            const bool is_odd = name == fill_attribute && part_type(value.type()) != part_type(variable.type);
            const bool is_number = value.size() == 1 && value.type() <= Type::float64;
            if (!is_odd || !is_number || nearest_as(part_type(variable.type), value, 0)) {
                schema.attribute(variable, name, value);
            }
            if (is_odd) {
                odd_fill_values.emplace(variable.name, value);
            }
        });
    }
}

std::vector<Attribute> Contents::read_attributes(const std::string& owner_title,
                                                 const std::vector<std::string>& names,
                                                 const AttributeReader& read) {
    std::vector<Attribute> attributes;
    for (const std::string& name : names) {
        attempt(attribute_title(name, owner_title), [&] { attributes.push_back({name, read(name)}); });
    }
    return attributes;
}

void Contents::add_strings(StringVariable variable, const std::vector<std::string>& names,
                           const AttributeReader& read) {
    variable.attributes = read_attributes(variable_title(variable.name), names, read);
    strings.push_back(std::move(variable));
}

}  // namespace slabio::detail
