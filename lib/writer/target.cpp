#include "writer/target.hpp"

#include "geometry/boxes.hpp"
#include "geometry/triangle.hpp"
#include "schema/fill_value.hpp"
#include "support/checksum.hpp"
#include "support/fail.hpp"

namespace slabio::detail {

Target::Target(const VariableDefinition& variable, const Settings& file_settings, std::size_t own_cores)
    : AnyVariable(variable),
      triangle(variable.triangle()),
      fill(file_settings.file.fill),
      fill_value(fill_or_default(variable)),
      ignored(ignored_value(variable)) {
    if (fill == Fill::automatic) {
        fill = variable.fill_value() != nullptr ? Fill::unwritten : Fill::none;
    }
    const StatsSettings stats = settings_for(file_settings, name).stats;
    threads = stats.threads.value_or(own_cores);
    if (type == Type::character) {
        knowledge = Knowledge::text;
    } else if (stats.level != StatsLevel::on) {
        knowledge = stats.level == StatsLevel::off ? Knowledge::stats_off : Knowledge::on_host;
    }
}

Record Target::record(std::size_t number, const ConstCells& values) const {
    const Box& box = values.frame;
    Record record{number, box, knowledge};
    record.checksum = checksum({values.data, box.cells() * values.cell_bytes});
    if (knowledge != Knowledge::exact) {
        return record;
    }
    const std::byte* skip = ignored ? ignored->bytes().data() : nullptr;
    if (cells_in(triangle, box) == box.cells()) {
        record.ranges = scan(type, values.data, box.cells(), skip, threads);
        return record;
    }
    for (std::size_t row = box.start[0]; row < end_of(box, 0); ++row) {
        const Box part = row_in(triangle, box, row);
        merge(record.ranges, scan(type, values.data + offset_in(box, part.start) * values.cell_bytes,
                                  part.cells(), skip, threads));
    }
    return record;
}

void check_supported(const Settings& settings, const Schema& schema) {
    if (settings.write.route == Route::collective) {
        fail(ErrorCode::unsupported, R"(this version of slabio has no write.route "collective"; use "auto")");
    }
    if (!settings.profile.path.empty()) {
        fail(ErrorCode::unsupported, "this version of slabio writes no profile; leave profile.path empty");
    }
    for (const VariableDefinition& variable : schema.variables()) {
        if (const Codec codec = settings_for(settings, variable.name).compression.codec;
            codec != Codec::none) {
            fail(ErrorCode::unsupported,
                 R"(this version of slabio cannot compress "{}" with {}; set compression.codec to "none")",
                 variable.name, codec == Codec::zstd ? "zstd" : "deflate");
        }
    }
}

}  // namespace slabio::detail
