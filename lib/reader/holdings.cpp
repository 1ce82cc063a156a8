#include "reader/holdings.hpp"

#include "reader/recovered_file.hpp"

namespace slabio::detail {
namespace {

Summary unrecorded(const VariableDefinition& variable, const Contents& contents, const Stored& stored) {
    Summary summary;
    summary.wanted_cells = variable.shape.cells();
    const bool is_foreign = stored.label.state == FileState::foreign;
    const bool counts = is_foreign || stored.label.state == FileState::complete;
    for (const Box& box : counts ? cells_present(variable, contents) : std::vector<Box>()) {
        summary.written.push_back({box});
        summary.written_cells += box.cells();
    }
    summary.stats.reason =
        is_foreign || stored.problem.empty() ? "written by another program" : stored.problem;
    return summary;
}

Holding holding_of(const Summary& summary, std::optional<std::size_t> recorded = {}) {
    const double fraction = summary.complete() ? 1
                                               : static_cast<double>(summary.written_cells) /
                                                     static_cast<double>(summary.wanted_cells);
    return {CellSet(summary.written), summary.all_written_cells(), fraction, summary.stats, recorded};
}

}  // namespace

std::vector<Box> cells_present(const VariableDefinition& variable, const Contents& contents) {
    if (const auto allocated = contents.allocated.find(variable.name);
        allocated != contents.allocated.end()) {
        return allocated->second;
    }
    const auto cut = contents.cut_short.find(variable.name);
    std::vector<Box> boxes;
    for_each_box_of(whole(variable.shape),
                    {0, cut == contents.cut_short.end() ? variable.shape.cells() : cut->second},
                    [&](const Box& box) { boxes.push_back(box); });
    return boxes;
}

std::vector<Holding> holdings_of(const Contents& contents, const Stored& stored) {
    std::map<const VariableDefinition*, std::size_t> recorded;
    for (std::size_t i = 0; i < stored.table.size(); ++i) {
        recorded.emplace(find_recorded(contents.schema, stored.table[i]), i);
    }
    std::vector<Holding> holdings;
    for (const VariableDefinition& variable : contents.schema.variables()) {
        auto found = recorded.find(&variable);
        if (const auto first = contents.second_names.find(variable.name);
            found == recorded.end() && first != contents.second_names.end()) {
            found = recorded.find(contents.schema.find_variable(first->second));
        }
        holdings.push_back(found != recorded.end()
                               ? holding_of(stored.summaries[found->second], found->second)
                               : holding_of(unrecorded(variable, contents, stored)));
    }
    return holdings;
}

}  // namespace slabio::detail
