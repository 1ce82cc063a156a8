#include "formats/contents.hpp"

#include "schema/names.hpp"

namespace slabio::detail {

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

void Contents::add_attributes(const Group& group, const std::vector<std::string>& names,
                              const AttributeReader& read) {
    for (const std::string& name : names) {
        if (!name.starts_with(reserved_prefix)) {
            attempt(attribute_title(name, group_title(group.name)),
                    [&] { schema.attribute(group, name, read(name)); });
        }
    }
}

void Contents::add_attributes(const AnyVariable& variable, const std::vector<std::string>& names,
                              const AttributeReader& read, const Recorded& recorded) {
    for (const std::string& name : names) {
        if (name != range_attribute || !recorded.own_ranges.contains(variable.name)) {
            attempt(attribute_title(name, variable_title(variable.name)),
                    [&] { schema.attribute(variable, name, read(name)); });
        }
    }
}

}  // namespace slabio::detail
