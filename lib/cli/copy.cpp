#include <slabio/reader.hpp>
#include <slabio/writer.hpp>

#include "cli/commands.hpp"
#include "cli/copy_batch.hpp"
#include "cli/copy_report.hpp"
#include "cli/progress_bar.hpp"
#include "comm/communicator.hpp"
#include "exchange/decisions.hpp"
#include "reader/access.hpp"
#include "reader/recovery.hpp"
#include "settings/layers.hpp"
#include "settings/sources.hpp"
#include "support/fail.hpp"
#include "support/paths.hpp"
#include "writer/copying.hpp"

namespace slabio::cli {
namespace {

using namespace detail;

/// What a rank reads before all ranks write.
constexpr std::size_t load_bytes = 16 * mebibyte;
/// Smaller steps are copied several at a time.
constexpr std::size_t least_bytes = 4 * kibibyte;

Original original_at(const std::string& input) {
    const std::filesystem::path path = real_path(input);
    RecoveredFile found = recover(path);
    const FileState state = found.stored.label.state;
    return {path,
            found.format,
            std::move(found.contents),
            state == FileState::open || state == FileState::partial,
            found.index ? found.index->ledger().late : std::set<std::uint64_t>(),
            found.overlay};
}

/// Goes through the output's tiles, which the ranks take in turn, so that most go straight to the file.
/// Calls `own(variable, tile)` for this rank's, and `meet()`, on all ranks, after each load.
template <class Own, class Meet>
void deal_tiles(const Communicator& comm, const Schema& schema, const Writer& writer, Own own, Meet meet) {
    int turn = 0;
    std::size_t largest = 0;
    std::size_t load = 0;
    for (const VariableDefinition& variable : schema.variables()) {
        Shape chunks = writer.chunks(variable);
        if (variable.has_steps()) {
            chunks = chunks.empty() ? steps_of(variable.shape, 0, 1).count : chunks;
            chunks[0] *=
                divide_up(least_bytes, std::max<std::size_t>(chunks.cells(), 1) * size_of(variable.type));
        }
        const Layout layout = layout_of(variable.shape, variable.type, {chunks});
        layout.tiling.for_each_fragment(whole(variable.shape), [&](std::size_t, const Box& tile, const Box&) {
            if (turn == comm.rank()) {
                own(variable, tile);
            }
            largest = std::max({largest, tile.cells() * layout.cell_bytes(), least_bytes});
            turn = (turn + 1) % comm.size();
            load += turn == 0 ? std::exchange(largest, 0) : 0;
            if (load >= load_bytes) {
                meet();
                load = 0;
            }
        });
    }
    meet();
}

}  // namespace

void copy(MPI_Comm parent, const CopyOptions& options) {
    const Communicator comm(parent);
    Reader reader(parent, options.input);
    const bool rescues = has_lost_records(reader.info());
    if (rescues) {
        ReaderAccess::take_all_for_written(reader);
    }
    std::optional<Original> original;
    Settings settings;
    Format format = Format::automatic;
    comm.on_root([&] {
        original = at(options.input, [&] { return original_at(options.input); });
        settings = at(options.output, [&] { return load_settings({}, options.config); });
        for (const auto& [key, value] : options.overrides) {
            set_key(settings, std::nullopt, key, value);
        }
        clear_environment();  // It is in the settings now, and would override the options.
        format = settings.file.format == Format::automatic ? format_for_name(options.output)
                                                           : family_of(settings.file.format);
    });
    format = static_cast<Format>(comm.allreduce(static_cast<std::uint64_t>(format), MPI_MAX));
    CopyPlan plan;
    comm.all_or_none([&] { plan = plan_copy(reader, format); });
    comm.on_root([&] { check_can_copy(*original, plan, options); });
    if (original && options.skip_unreadable) {
        original->leave_out = [&](const std::string& thing) { plan.left_out.push_back(thing); };
    }
    const Schema& schema = plan.schema;
    Writer writer = Copying::open(parent, options.output, schema,
                                  {.settings = settings, .fingerprint = reader.info().fingerprint},
                                  original ? &*original : nullptr);
    for (const auto& [variable, values] : plan.strings) {
        writer.put_strings(variable, values);
    }

    const auto bytes_of = [](const AnyVariable& variable, const Box& tile) {
        return tile.cells() * size_of(variable.type);
    };
    std::size_t share = 0;
    deal_tiles(
        comm, schema, writer, [&](auto& variable, auto& tile) { share += bytes_of(variable, tile); }, [] {});
    std::optional<Error> failure;
    {
        ProgressBar bar("copying", share, comm.is_root() && (options.progress || ProgressBar::suits(share)));
        CopyBatch batch(reader, options.fill_is_missing || rescues);
        const auto load = [&](const VariableDefinition& variable, const Box& tile) {
            try {
                if (!failure) {
                    batch.load(variable, tile);
                }
            } catch (const std::exception&) {
                failure = current_error();
            }
            bar.advance(bytes_of(variable, tile));
        };
        deal_tiles(comm, schema, writer, load, [&] { batch.unload(writer); });
    }
    const bool complete = writer.close().complete;  // After a failed read, the file says what it lacks.
    if (const auto error = comm.first_error(failure)) {
        fail(error->code(), "{}; {} is incomplete", error->what(), options.output);
    }
    if (const auto& damage = reader.info().damage; !complete && !damage.empty()) {
        fail(ErrorCode::bad_file, "{}: {}; {} has the rest, and is incomplete", options.input, damage[0],
             options.output);
    }
    if (comm.is_root()) {
        tell_what_changed(reader, *original, plan, format, options, complete);
    }
}

}  // namespace slabio::cli
