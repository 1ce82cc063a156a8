#include "reader/holdings.hpp"

#include "progress/summary.hpp"

namespace slabio::detail {
namespace {

Holding unrecorded(const VariableDefinition& variable, const Stored& stored) {
    Holding holding;
    const FileState state = stored.label.state;
    if (state == FileState::foreign || state == FileState::complete || variable.shape.cells() == 0) {
        holding.written_fraction = 1;
        if (variable.shape.cells() > 0) {
            holding.written.insert({whole(variable.shape)});
        }
    }
    holding.stats.reason = stored.problem.empty() ? "written by another program" : stored.problem;
    return holding;
}

Holding recorded(const VariableDefinition& variable, std::span<const Record> records, Unions& unions) {
    const Summary summary = summarise(records, variable.shape, variable.triangle(), unions);
    Holding holding;
    holding.written = Coverage(summary.written);
    holding.written_fraction = summary.complete() ? 1
                                                  : static_cast<double>(summary.written_cells) /
                                                        static_cast<double>(summary.wanted_cells);
    holding.stats = summary.stats;
    return holding;
}

}  // namespace

std::vector<Holding> holdings_of(const Schema& schema, const Stored& stored) {
    std::map<std::string_view, std::size_t> numbers;
    const VariableTable& table = stored.ledger.table;
    for (std::size_t i = 0; i < table.size(); ++i) {
        numbers.emplace(table[i].name, i);
    }
    std::vector<Holding> holdings;
    Unions unions;
    for (const VariableDefinition& variable : schema.variables()) {
        const auto found = numbers.find(variable.name);
        const bool same = found != numbers.end() && table[found->second].type == variable.type &&
                          table[found->second].shape == recorded_shape(variable);
        holdings.push_back(same ? recorded(variable, records_of(stored.ledger, found->second), unions)
                                : unrecorded(variable, stored));
    }
    return holdings;
}

}  // namespace slabio::detail
