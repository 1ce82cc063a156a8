// put_strings. Rank 0 stages them like a definition, so they count with the next checkpoint.
#include "schema/names.hpp"
#include "schema/string_rows.hpp"
#include "writer/agreement.hpp"
#include "writer/calls.hpp"

namespace slabio::detail {
namespace {

StringRows rows_in(const Session& session, const StringVariable& variable,
                   std::span<const std::string> values, std::size_t first) {
    const VariableTable& variables = *session.variables;
    const Schema& schema = variables.tracker().schema();
    if (variable.fixed_length == 1 || variable.fixed_length > INT32_MAX) {
        fail(ErrorCode::invalid_argument, "a fixed length is from 2 to {} bytes, not {}", INT32_MAX,
             variable.fixed_length);
    }
    if (schema.find_group(parent_of(variable.name)) == nullptr) {
        fail(ErrorCode::not_found, "there is no {}; add it with define()",
             group_title(parent_of(variable.name)));
    }
    std::vector<Dimension> dimensions;
    for (const std::string& name : variable.dimensions) {
        Dimension& dimension = dimensions.emplace_back(variables.tracker().dimension(name));
        if (const auto axis = variables.axis_of(name)) {
            dimension.length = variables.axes()[*axis].length;
        }
    }
    return checked_rows(variable, std::move(dimensions), values, first);
}

}  // namespace

void put_string_rows(Session& session, const StringVariable& variable, std::span<const std::string> values,
                     std::size_t first, const Error* fault) {
    Engine& engine = session.engine();
    engine.sync_points.join(wants_define);
    check_same_facts(session.comm, "changes of the schema", [] { return Facts{{"a put of strings", ""}}; });

    std::optional<StringRows> rows;
    Blueprint blueprint{session.variables->tracker().schema(), {}, {}, {}, nullptr, {}};
    blueprint.has_scales = session.opening.has_scales;
    session.comm.all_or_none([&] {
        throw_if_any(fault);
        if (session.comm.is_root()) {
            at(variable_title(variable.name), [&] {
                check_holds_strings(session.opening.exact_format, variable);
                blueprint.strings = &rows.emplace(rows_in(session, variable, values, first));
                engine.path.space.check(blueprint);
            });
        }
    });
    engine.path.define(blueprint, {});
}

}  // namespace slabio::detail
