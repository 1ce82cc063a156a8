#include "writer/target.hpp"

#include "schema/fill_value.hpp"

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

Target::Target(const VariableDefinition& variable, bool is_compressed, ByteSpan own_fill,
               const Settings& file_settings, std::size_t own_cores)
    : AnyVariable(variable),
      has_steps(variable.has_steps()),
      compressed(is_compressed),
      takes_checksums(file_settings.sync.checksums),
      triangle(variable.triangle()),
      fill(fill_mode_of(variable, is_compressed, file_settings)),
      fill_value(fill_or_default(variable)),
      numbers(numbers_of(variable, own_fill)),
      packing(packing_of(variable)) {
    const StatsSettings stats = settings_for(file_settings, name).stats;
    threads = stats.threads.value_or(own_cores);
    stats_level = stats.level;
}

Knowledge Target::knowledge_of(const Piece& piece) const {
    if (type == Type::character) {
        return Knowledge::text;
    }
    if (stats_level == StatsLevel::off) {
        return Knowledge::stats_off;
    }
    return stats_level == StatsLevel::on || piece.device ? Knowledge::exact : Knowledge::on_host;
}

}  // namespace slabio::detail
