#include "schema/lookup.hpp"

#include "support/fail.hpp"
#include "support/spelling.hpp"

namespace slabio::detail {

std::size_t index_by_name(const Schema& schema, std::string_view name) {
    if (const VariableDefinition* variable = schema.find_variable(name)) {
        return static_cast<std::size_t>(variable - schema.variables().data());
    }
    std::vector<std::string_view> names;
    for (const VariableDefinition& variable : schema.variables()) {
        names.emplace_back(variable.name);
    }
    fail(ErrorCode::not_found, "there is no variable \"{}\"{}", name,
         names.empty() ? "" : fmt::format("; the nearest name is \"{}\"", nearest(name, names)));
}

void check_same(const AnyVariable& actual, const AnyVariable& named, bool grows) {
    if (actual.type != named.type) {
        fail(ErrorCode::invalid_argument, "variable \"{}\" has the type {}, not {}", actual.name,
             to_string(actual.type), to_string(named.type));
    }
    Shape shape = named.shape;
    if (grows && !shape.empty()) {
        shape[0] = actual.shape[0];
    }
    if (actual.shape != shape) {
        fail(ErrorCode::invalid_argument, "variable \"{}\" has the shape {}, not {}", actual.name,
             to_string(actual.shape), to_string(named.shape));
    }
}

}  // namespace slabio::detail
