#include "schema/lookup.hpp"

#include "geometry/boxes.hpp"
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

void check_same(const AnyVariable& actual, const AnyVariable& named) {
    if (actual.type != named.type) {
        fail(ErrorCode::invalid_argument, "variable \"{}\" has the type {}, not {}", actual.name,
             to_string(actual.type), to_string(named.type));
    }
    if (actual.shape != named.shape) {
        fail(ErrorCode::invalid_argument, "variable \"{}\" has the shape {}, not {}", actual.name,
             to_string(actual.shape), to_string(named.shape));
    }
}

void check_buffer(const AnyVariable& variable, const Box& box, Type type, const void* values,
                  std::size_t count) {
    check_box(box, variable.name, variable.shape);
    if (type != variable.type) {
        fail(ErrorCode::invalid_argument, "the buffer has the type {}, but \"{}\" has {}", to_string(type),
             variable.name, to_string(variable.type));
    }
    if (count != box.cells()) {
        fail(ErrorCode::invalid_argument, "the buffer's size is {}, but box {} of \"{}\" has {} cells", count,
             to_string(box), variable.name, box.cells());
    }
    if (values == nullptr && count > 0) {
        fail(ErrorCode::invalid_argument, "the buffer for box {} of \"{}\" is null", to_string(box),
             variable.name);
    }
}

}  // namespace slabio::detail
