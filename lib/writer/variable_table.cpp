#include "writer/variable_table.hpp"

#include "schema/fill_value.hpp"
#include "writer/blueprint.hpp"
#include "writer/opening.hpp"

namespace slabio::detail {

Fill fill_mode_of(const VariableDefinition& variable, bool is_compressed, const Settings& settings) {
    if (is_compressed) {
        return Fill::none;  // Its chunks are written whole, and those that are absent read as the fill value.
    }
    if (settings.file.fill == Fill::automatic) {
        return variable.fill_value() != nullptr ? Fill::unwritten : Fill::none;
    }
    return settings.file.fill;
}

Knowledge OpenVariable::knowledge_of(const Piece& piece) const {
    if (type == Type::character) {
        return Knowledge::text;
    }
    if (stats_level == StatsLevel::off) {
        return Knowledge::stats_off;
    }
    return stats_level == StatsLevel::on || piece.device ? Knowledge::exact : Knowledge::on_host;
}

VariableTable::VariableTable(Schema schema, const Opening& opening, const Settings& settings,
                             std::size_t own_cores)
    : schema_(std::move(schema)), numbers_(opening.table.size()) {
    for (std::size_t number = 0; number < opening.table.size(); ++number) {
        const std::size_t index = schema_.index_of(opening.table[number]);
        const VariableDefinition& variable = schema_.variables()[index];
        const bool compressed = !opening.filters[number].empty();
        const StatsSettings stats = settings_for(settings, variable.name).stats;
        check_has_filters(variable, opening.filters[number]);  // This also loads the plugins.
        numbers_[index] = number;
        variables_.push_back({variable, variable.has_steps(), opening.chunks[number], compressed,
                              variable.triangle(), fill_mode_of(variable, compressed, settings),
                              fill_or_default(variable), numbers_of(variable, opening.own_fills[number]),
                              packing_of(variable), settings.sync.checksums, stats.level,
                              stats.threads.value_or(own_cores)});
    }
    set_steps(opening.steps);
}

void VariableTable::set_steps(std::size_t steps) {
    steps_ = steps;
    for (OpenVariable& variable : variables_) {
        variable.shape = variable.shape_with(steps);
    }
}

Extent VariableTable::extent_of(std::size_t number) const {
    return {variables_[number], variables_[number].has_steps,
            steps_ > 0 ? std::optional(steps_ - 1) : std::nullopt, "; all ranks add one with next_step()"};
}

std::optional<Piece> VariableTable::piece_of(const AnyVariable& variable, const Selection& selection,
                                             const AnyView& values, Direction direction) const {
    const std::size_t number = number_of(variable);
    return checked_piece(number, extent_of(number), selection, values, direction);
}

}  // namespace slabio::detail
