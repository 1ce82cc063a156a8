#include "reader/recovered_file.hpp"

#include <algorithm>

#include "schema/access.hpp"
#include "schema/lookup.hpp"

namespace slabio::detail {

std::map<std::string, std::size_t> take_recorded_lengths(Schema& in_file, const Stored& stored,
                                                         bool is_open) {
    const Dimension* unlimited = in_file.find_unlimited();
    const std::size_t steps = stored.steps + stored.unended_steps;
    if (unlimited != nullptr && unlimited->length < steps &&
        (is_open || std::ranges::none_of(in_file.variables(), &VariableDefinition::has_steps))) {
        in_file.set_steps(std::string(unlimited->name), steps);
    }
    std::map<std::string, std::size_t> own_lengths;
    std::vector<Dimension> shorter;
    for (const auto& [number, rows] : stored.counted_rows) {
        if (const VariableDefinition* variable = find_recorded(in_file, stored.table[number]);
            variable != nullptr && variable->chunking.growing &&
            (variable->shape[0] > rows || (is_open && variable->shape[0] < rows))) {
            own_lengths[variable->dimensions[0]] = variable->shape[0];
            shorter.push_back({variable->dimensions[0], rows, false, true});
        }
    }
    SchemaAccess::let_grow(in_file, shorter);
    return own_lengths;
}

Contents describe(Backend& file, const RecordedTable& table, FileState state, bool may_lack_chunks) {
    Recorded recorded;
    recorded.may_lack_chunks = may_lack_chunks;
    recorded.is_open = state == FileState::open;
    for (const RecordedVariable& variable : table) {
        if (!is_complex(variable.type)) {
            recorded.real_variables.insert(variable.name);
        }
        recorded.has_steps[variable.name] = variable.has_steps;
        if (variable.is_growing) {
            recorded.growing.insert(variable.name);
        }
        if (variable.dimensions) {
            recorded.dimensions[variable.name] = *variable.dimensions;
        }
        if (variable.owns_range) {
            recorded.own_ranges.insert(variable.name);
        }
    }
    return file.describe(recorded);
}

const VariableDefinition* find_recorded(const Schema& in_file, const RecordedVariable& variable) {
    const VariableDefinition* found = in_file.find_variable(variable.name);
    const bool same =
        found != nullptr && found->type == variable.type && recorded_shape(*found) == variable.shape &&
        (found->has_steps() || !variable.has_steps) && found->chunking.growing == variable.is_growing;
    return same ? found : nullptr;
}

}  // namespace slabio::detail
