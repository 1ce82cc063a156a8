#pragma once

#include <string>
#include <vector>

#include <slabio/schema.hpp>

namespace slabio::detail {

/// What the library does to a schema, and a program cannot.
struct SchemaAccess {
    static const SchemaLog& log_of(const Schema& schema) { return schema.log_; }
    /// Replaces dimensions by these, which grow. Each comes first in all its variables.
    static void let_grow(Schema& schema, const std::vector<Dimension>& dimensions);
    /// Of a variable or a group that the schema has; null if that has none of this name. It takes no longer
    /// where there are many.
    static const AttributeValue* find_attribute(const Schema& schema, const std::string& owner,
                                                bool of_variable, const std::string& name);
    static void mask(Schema& schema, const std::string& variable) {
        schema.variables_[schema.variable_places_.at(variable)].masked = true;
    }
};

/// An attribute as a schema would keep it; `variable` is null for a group's. Throws if it would refuse it.
Attribute checked_attribute(const AnyVariable* variable, const std::string& name,
                            const AttributeValue& value);

}  // namespace slabio::detail
