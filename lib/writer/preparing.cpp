#include "writer/preparing.hpp"

#include <unistd.h>

#include <algorithm>

#include "journal/label.hpp"
#include "schema/lookup.hpp"
#include "schema/names.hpp"
#include "schema/quantization.hpp"
#include "support/fail.hpp"
#include "support/paths.hpp"
#include "transport/stripes.hpp"
#include "writer/blueprint.hpp"
#include "writer/replacing.hpp"
#include "writer/resuming.hpp"
#include "writer/room.hpp"

namespace slabio::detail {
namespace {

namespace fs = std::filesystem;

void check_name_leaves_room(const fs::path& file) {
    const std::size_t length = file.filename().native().size();
    const std::size_t suffix = journal_path("").native().size();
    if (const long most = ::pathconf(file.parent_path().c_str(), _PC_NAME_MAX);
        most > 0 && std::cmp_greater(length + suffix, most)) {
        fail(ErrorCode::io,
             "its name is too long: it has {} bytes, and may have {}, so that its journal's fits the file "
             "system",
             length, static_cast<std::size_t>(most) - suffix);
    }
}

void create(Opening& opening, const Schema& schema, const Settings& settings, const std::string& fingerprint,
            const Original* original, std::size_t ranks, RootState& root) {
    Blueprint blueprint = blueprint_of(schema, opening.exact_format, settings, original,
                                       {opening.destination.is_coherent, ranks});
    opening.has_scales = blueprint.has_scales || blueprint.original != nullptr;
    opening.table = table_of(schema, opening.has_scales);
    for (RecordedVariable& entry : opening.table) {
        if (blueprint.original != nullptr && original->contents.unscaled.contains(entry.name)) {
            entry.dimensions = schema.find_variable(entry.name)->dimensions;
        }
        if (blueprint.original != nullptr && original->contents.why_unreadable(attribute_title(
                                                 range_attribute, variable_title(entry.name))) != nullptr) {
            entry.owns_range = false;
        }
    }
    const std::vector<std::size_t> bits = significant_bits_for(schema.variables(), schema, settings);
    for (std::size_t i = 0; i < bits.size(); ++i) {
        opening.table[i].significant_bits = bits[i];
        blueprint.header_room += bits[i] > 0 ? quantization_header_bytes : 0;
    }
    opening.written.resize(opening.table.size());
    opening.chunks = blueprint.chunks;
    for (const CompressionSettings& compression : blueprint.compression) {
        opening.filters.push_back(filters_for(compression));
    }
    opening.steps = steps_in(schema);
    opening.destination.id = random_id();
    blueprint.label = to_text(Label{opening.destination.id});
    std::vector<std::optional<Triangle>> triangles;
    for (const VariableDefinition& variable : schema.variables()) {
        triangles.emplace_back(variable.triangle());
    }
    root.index = std::make_unique<IndexBuilder>(opening.table, fingerprint, std::move(triangles),
                                                scratch_beside(root));
    if (original != nullptr) {
        root.index->define({.late = original->late});
    }
    EntryWriter entries(opening.table);
    entries.add(StepCount{opening.steps});
    root.index->add(entries.take_parts(), 0);
    Destination& destination = opening.destination;
    destination.has_unsynced_name = is_local(destination.file_system);
    blueprint.is_synced = !is_local(destination.file_system);
    const auto make = [&](const fs::path& draft) {
        opening.own_fills = create_file(opening.format, draft, blueprint, settings.mpi_hints);
    };
    replace_file(destination.path, root, make, [&] {
        check_room(opening, schema, settings, root);
        set_unfinished_aside(destination, settings.file, root);
        if (!root.journal->empty()) {
            // A file that has lost its journal could not be resumed after a kill here, as none at all can.
            fs::remove(destination.path);
            sync_directory_of(destination.path);
        }
        root.journal->protect_like(*root.file);
        root.journal->restart(root.index->ledger(), destination.id, root.file.get());
    });
    if (!destination.has_unsynced_name) {
        sync_directory_of(destination.path);
    }
}

/// Also notes what the file system is like.
void lock(Destination& destination, const FileSettings& settings, CommonFileSystem system, RootState& root) {
    destination.file_system = system.kind;
    destination.is_coherent = settings.coherent.value_or(system.is_coherent);
    root.journal = std::make_unique<JournalOwner>(destination.path, system.kind, settings);
    destination.stripe_bytes = stripe_bytes_of(root.journal->file());
    if (const Lease* lease = root.journal->lease()) {
        destination.lease = lease->terms();
        if (!lease->predecessor().empty()) {
            root.warnings.push_back("took over the lock of a dead writer: " + lease->predecessor());
        }
    }
}

}  // namespace

Opening prepare_file(const fs::path& path, const Schema& schema, const WriterOptions& options,
                     Settings settings, CommonFileSystem system, std::size_t ranks, const Original* original,
                     RootState& root) {
    Opening opening;
    opening.destination.path = real_path(path);
    opening.destination.driver_prefix = driver_prefix_of(path);
    if (std::error_code ignored; !fs::is_directory(opening.destination.path.parent_path(), ignored)) {
        fail(ErrorCode::io, "cannot write the file: there is no directory {}",
             opening.destination.path.parent_path().string());
    }
    check_name_leaves_room(opening.destination.path);
    file_exists(
        opening.destination.path);  // Refuses a device or a directory before anything is made beside it.
    lock(opening.destination, settings.file, system, root);
    settings = with_stripes_of(opening.destination, settings);
    check_has_transport(settings.write.transport, root.journal->file());

    const bool exists = file_exists(opening.destination.path);
    if (exists && options.mode == Mode::create_new) {
        fail(ErrorCode::exists, "the file exists already, and the mode is create_new");
    }
    bool has_content = false;
    if (exists) {
        // Opening it also refuses a write-protected file, which a rename would not.
        const PosixFile file(opening.destination.path, PosixFile::Access::write);
        root.lock = keep_other_programs_out(file);
        has_content = file.size() > 0;
    }
    if ((options.mode == Mode::resume || options.mode == Mode::append) && has_content) {
        resume(opening, schema, options, settings, root);
        std::error_code ignored;
        fs::remove(draft_path(opening.destination.path),
                   ignored);  // of a run that was killed while it replaced the file
    } else {
        opening.exact_format =
            settings.file.format == Format::automatic ? format_for_name(path) : settings.file.format;
        opening.format = family_of(opening.exact_format);
        create(opening, schema, settings, options.fingerprint, original, ranks, root);
    }
    opening.destination.file = file_identity_of(*root.file);
    opening.destination.journal = file_identity_of(root.journal->file());
    opening.destination.run = root.journal->first_free_offset();
    return opening;
}

}  // namespace slabio::detail
