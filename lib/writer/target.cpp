#include "writer/target.hpp"

#include "geometry/triangle.hpp"
#include "schema/fill_value.hpp"
#include "support/arithmetic.hpp"
#include "support/checksum.hpp"
#include "support/fail.hpp"

namespace slabio::detail {

namespace {

/// Small enough to be still in the cache for the statistics after the checksum.
constexpr std::size_t stretch_bytes = 128 * kibibyte;

/// Calls `visit` with a memory's bytes, up to `most` at a time: where they are, or else packed.
template <class Visit>
void for_each_stretch(const Memory& memory, std::size_t most, Scratch& scratch, Visit visit) {
    for (std::size_t done = 0; done < memory.bytes; done += most) {
        const Memory stretch = slice(memory, done, std::min(most, memory.bytes - done));
        std::byte* values = contiguous(stretch);
        if (values == nullptr) {
            values = scratch.get(most);
            gather(stretch, values);
        }
        visit(ByteSpan(values, stretch.bytes));
    }
}

}  // namespace

Target::Target(const VariableDefinition& variable, bool is_compressed, const Settings& file_settings,
               std::size_t own_cores)
    : AnyVariable(variable),
      has_steps(variable.has_steps()),
      compressed(is_compressed),
      takes_checksums(file_settings.sync.checksums),
      triangle(variable.triangle()),
      fill(file_settings.file.fill),
      fill_value(fill_or_default(variable)),
      ignored(ignored_value(variable)) {
    if (compressed) {
        fill = Fill::none;  // Its chunks are written whole, and those that are absent read as the fill value.
    } else if (fill == Fill::automatic) {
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

Record Target::record(const Piece& piece, Scratch& scratch) const {
    const Region& region = piece.region;
    Record record{
        .variable = piece.variable, .box = region.box, .knowledge = knowledge, .pattern = region.pattern};
    const std::size_t cell_bytes = piece.cell_bytes();
    const std::byte* skip = ignored ? ignored->bytes().data() : nullptr;
    const auto scan_into_record = [&](ByteSpan bytes) {
        merge(record.ranges, scan(type, bytes.data(), bytes.size() / cell_bytes, skip, threads));
    };

    const Memory values = piece.in_file_order();
    const bool scans = knowledge == Knowledge::exact;
    const bool scans_all = scans && cells_in(triangle, region.box) == region.box.cells();
    const std::size_t most = threads > 1 && contiguous(values) != nullptr ? values.bytes : stretch_bytes;
    std::optional<RunningChecksum> running;
    if (takes_checksums && values.bytes > most) {
        running.emplace();
    }
    for_each_stretch(values, most, scratch, [&](ByteSpan bytes) {
        if (running) {
            running->add(bytes);
        } else if (takes_checksums) {
            record.checksum = checksum(bytes);
        }
        if (scans_all) {
            scan_into_record(bytes);
        }
    });
    if (running) {
        record.checksum = running->value();
    }
    if (!scans || scans_all) {
        return record;
    }
    std::size_t before = 0;
    for_each_box_of(region, [&](const Box& box) {
        for (std::size_t row = box.start[0]; row < end_of(box, 0); ++row) {
            if (const Box part = row_in(triangle, box, row); part.cells() > 0) {
                const std::size_t first = before + offset_in(box, part.start);
                for_each_stretch(slice(values, first * cell_bytes, part.cells() * cell_bytes), most, scratch,
                                 scan_into_record);
            }
        }
        before += box.cells();
    });
    return record;
}

void check_supported(const Settings& settings) {
    if (!settings.profile.path.empty()) {
        fail(ErrorCode::unsupported, "this version of slabio writes no profile; leave profile.path empty");
    }
}

}  // namespace slabio::detail
