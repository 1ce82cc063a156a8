#include "formats/contents.hpp"

#include <algorithm>

#include "schema/names.hpp"

namespace slabio::detail {

Bytes Contents::own_fill(const std::string& variable) const {
    const auto found = own_fills.find(variable);
    if (found == own_fills.end()) {
        return {};
    }
    const ByteSpan bytes = found->second.bytes();
    const ByteSpan part = bytes.first(size_of(part_type(found->second.type())));
    return std::ranges::equal(part, bytes.last(part.size())) ? Bytes(part.begin(), part.end()) : Bytes();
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

void Contents::find_steps(const Recorded& recorded) {
    const Dimension* best = nullptr;
    std::size_t most_uses = 0;
    for (const std::string& name : unlimited) {
        const Dimension* dimension = schema.find_dimension(name);
        bool fit = dimension != nullptr;
        std::size_t variables = 0;
        for (const VariableDefinition& variable : schema.variables()) {
            if (const auto uses = std::ranges::count(variable.dimensions, name); uses > 0) {
                // NetCDF takes a fixed length of 0 for unlimited.
                const auto known = recorded.has_steps.find(variable.name);
                fit = fit && uses == 1 && variable.dimensions[0] == name &&
                      (known == recorded.has_steps.end() || known->second);
                ++variables;
            }
        }
        if (fit && (best == nullptr || variables > most_uses)) {
            best = dimension;
            most_uses = variables;
        }
    }
    if (best != nullptr) {
        schema.set_steps(std::string(best->name), best->length);
    }
}

void Contents::add_attributes(const Group& group, const std::vector<std::string>& names,
                              const AttributeReader& read) {
    for (const std::string& name : names) {
        if (name != label_attribute) {
            attempt(attribute_title(name, group_title(group.name)),
                    [&] { schema.attribute(group, name, read(name)); });
        }
    }
}

void Contents::add_attributes(const AnyVariable& variable, const std::vector<std::string>& names,
                              const AttributeReader& read, const Recorded& recorded) {
    for (const std::string& name : names) {
        if (name != range_attribute || !recorded.own_ranges.contains(variable.name)) {
            attempt(attribute_title(name, variable_title(variable.name)), [&] {
                const AttributeValue value = read(name);
                schema.attribute(variable, name, value);
                if (name == fill_attribute && part_type(value.type()) != part_type(variable.type)) {
                    odd_fill_values.push_back(attribute_title(name, variable_title(variable.name)));
                }
            });
        }
    }
}

}  // namespace slabio::detail
