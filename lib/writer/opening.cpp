#include "writer/opening.hpp"

#include <unistd.h>

#include <algorithm>

#include "formats/patch.hpp"
#include "reader/recovery.hpp"
#include "schema/facts.hpp"
#include "schema/lookup.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/paths.hpp"
#include "transport/stripes.hpp"
#include "writer/blueprint.hpp"
#include "writer/room.hpp"

namespace slabio::detail {
namespace {

namespace fs = std::filesystem;

fs::path draft_path(const fs::path& file) {
    return file.string() + ".slabio-new";
}

/// For once the file is open.
MakeScratch scratch_beside(const RootState& root) {
    return [&root] { return PosixFile::nameless_beside(*root.file); };
}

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

/// What both a new file and a resumed one need, once `root` has it.
void take_stock(Opening& opening, const Schema& schema, const Contents& contents, const Settings& settings,
                RootState& root) {
    for (const AnyVariable& variable : opening.table) {
        opening.own_fills.push_back(contents.own_fill(variable.name));
    }
    if (std::string warning = check_room_to_fill(*root.file, schema, contents, settings); !warning.empty()) {
        root.warnings.push_back(std::move(warning));
    }
    root.journal->protect_like(*root.file);
}

/// The file is made under another name and then renamed, so that it appears whole or not at all.
void create(Opening& opening, const Schema& schema, const Settings& settings, const std::string& fingerprint,
            const Original* original, RootState& root) {
    Blueprint blueprint =
        blueprint_of(schema, opening.format, settings, original, opening.destination.is_coherent);
    opening.chunks = blueprint.chunks;
    for (const CompressionSettings& compression : blueprint.compression) {
        opening.filters.push_back(filters_for(compression));
    }
    opening.steps = steps_in(schema);
    opening.destination.id = random_id();
    blueprint.label = to_text(Label{opening.destination.id});
    const fs::path draft = draft_path(opening.destination.path);
    std::vector<std::optional<Triangle>> triangles;
    for (const VariableDefinition& variable : schema.variables()) {
        triangles.emplace_back(variable.triangle());
    }
    root.index = std::make_unique<IndexBuilder>(opening.table, fingerprint, std::move(triangles),
                                                scratch_beside(root));
    EntryWriter entries(opening.table);
    entries.add(StepCount{opening.steps});
    root.index->add(entries.take_parts(), 0);
    try {
        fs::remove(draft);  // a killed run's, or a link
        const Contents contents = create_file(opening.format, draft, blueprint, settings.mpi_hints);
        PosixFile file = PosixFile::side_file(draft, PosixFile::Access::write);
        if (file_exists(opening.destination.path)) {
            fs::permissions(file.path_by_descriptor(), fs::status(opening.destination.path).permissions());
            file.sync();
        }
        file.set_path(opening.destination.path);
        root.file = std::make_shared<PosixFile>(std::move(file));
        take_stock(opening, schema, contents, settings, root);
        if (!root.journal->empty()) {
            // A file that has lost its journal could not be resumed after a kill here, as none at all can.
            fs::remove(opening.destination.path);
            sync_directory_of(opening.destination.path);
        }
        root.journal->restart(root.index->ledger(), opening.destination.id);
        fs::rename(draft, opening.destination.path);
    } catch (const std::exception&) {
        std::error_code ignored;
        fs::remove(draft, ignored);
        throw;
    }
    sync_directory_of(opening.destination.path);
}

std::string in_words(const std::string& fingerprint) {
    return fingerprint.empty() ? "none" : fmt::format("\"{}\"", fingerprint);
}

void check_can_resume(const RecoveredFile& found, const Schema& schema, const std::string& fingerprint) {
    const Stored& stored = found.stored;
    const Schema& in_file = found.contents.schema;
    if (stored.label.state == FileState::foreign) {
        fail(ErrorCode::bad_file,
             "cannot resume a file that slabio did not write, or that another program has changed, since "
             "nothing tells its holes from its data; `slabio copy` makes one that can be resumed");
    }
    if (!stored.problem.empty()) {
        fail(ErrorCode::bad_file, "cannot resume: {}. Mode::create starts anew", stored.problem);
    }
    if (const auto difference = first_difference(stored_facts(in_file), "in the file", stored_facts(schema),
                                                 "in the program's schema")) {
        fail(ErrorCode::schema_mismatch, "cannot resume, since the schemas differ: {}", *difference);
    }
    for (const RecordedVariable& variable : stored.table) {
        try {
            if (schema.variables()[schema.index_of(variable)].has_steps() != variable.has_steps) {
                fail(ErrorCode::schema_mismatch, "{} has steps in only one of them",
                     variable_title(variable.name));
            }
        } catch (const Error& error) {
            fail(ErrorCode::schema_mismatch,
                 "cannot resume, since the schema differs from the file's records: {}", error.what());
        }
    }
    if (stored.table.size() != schema.variables().size()) {
        fail(ErrorCode::schema_mismatch, "cannot resume: another program added variables to the file");
    }
    if (stored.fingerprint != fingerprint) {
        fail(ErrorCode::schema_mismatch,
             "cannot resume another calculation's file: its fingerprint is {}, but the program's is {}",
             in_words(stored.fingerprint), in_words(fingerprint));
    }
    if (found.index->had_steps_beyond_file()) {
        fail(ErrorCode::bad_file,
             "cannot resume: the records name steps that the file lacks; is it an older copy?");
    }
}

/// Carries out the patches that a killed run left in the journal, but for a hidden one. Returns the steps
/// that the file has then, and notes that the run has ended.
std::size_t finish_killed_run(RecoveredFile& found, const RootState& root) {
    std::size_t steps = steps_in(found.contents.schema);
    root.journal->take_over();
    if (!found.last_run || found.last_run->state.has_ended != 0) {
        return steps;
    }
    auto& [state, complete, revocations, compactions, patches] = *found.last_run;
    if (found.last_run->ends_in_hidden_patch(found.stored.steps)) {
        steps = patches.back().earlier_steps;
        patches.pop_back();
    }
    if (!patches.empty()) {
        state.begun = patches.back().number;
        root.journal->note(state, found.stored.label.id);
        for (const JournaledPatch& patch : patches) {
            redo(*root.file, patch.patch);
        }
        root.file->sync();
    }
    state.checkpoint = complete;
    state.has_ended = 1;
    return steps;
}

/// A closed file's journal gets the records first, and the file then names that journal: a kill in between
/// leaves the file closed, as it was.
void mark_open(Opening& opening, const RecoveredFile& found, const Hints& hints, const RootState& root) {
    JournalOwner& journal = *root.journal;
    const bool was_killed = found.stored.label.state == FileState::open;
    if (was_killed) {
        opening.destination.id = found.stored.label.id;
        EntryWriter entries(opening.table);
        entries.add(found.corrections);
        journal.go_on(found.last_run ? std::optional(found.last_run->state) : std::nullopt, entries,
                      opening.destination.id);
    } else {
        opening.destination.id = random_id();
        journal.restart(found.index->ledger(), opening.destination.id);
    }
    Amendment amendment{.label = to_text(Label{opening.destination.id}),
                        .keeps_tail = was_killed && found.stored.label.version <= 2};
    for (const RecordedVariable& variable : opening.table) {
        amendment.to_be_written.push_back(variable.name);
        if (variable.owns_range) {
            amendment.ranges.emplace_back(variable.name, std::nullopt);
        }
    }
    amend_file(opening.format, root.file, amendment, hints);
}

Found state_of(const Stored& stored) {
    // A killed run that has no steps yet lacks no cell of them, but is not finished.
    const bool has_begun =
        stored.label.state != FileState::open ||
        std::ranges::any_of(stored.summaries, [](auto& each) { return each.written_cells > 0; });
    return has_begun && std::ranges::all_of(stored.summaries, &Summary::complete) ? Found::complete
                                                                                  : Found::partial;
}

/// A file in which only values differ, by damage or by another program, can still be resumed, to mend them.
RecoveredFile recover_to_resume(const fs::path& path, RootState& root) {
    if (RecoveredFile found = recover(path, Sampling::checked, scratch_beside(root));
        found.stored.label.state != FileState::foreign) {
        return found;
    }
    RecoveredFile found = recover(path, Sampling::skipped, scratch_beside(root));
    if (found.index) {
        drop_statistics(found, [](const Record&) { return true; });
        root.warnings.emplace_back(
            "values in it have changed since it was closed, so its statistics are dropped; `slabio verify` "
            "names the blocks");
    }
    return found;
}

/// Also finds out what the file system is like.
void lock(Destination& destination, const FileSettings& settings, std::size_t nodes, RootState& root) {
    const FileSystem system = destination.file_system = file_system_of(destination.path.parent_path());
    destination.is_coherent = settings.coherent.value_or(nodes == 1 || is_known_to_be_coherent(system));
    root.journal = std::make_unique<JournalOwner>(destination.path, system, settings);
    destination.journal = file_identity_of(root.journal->file());
    destination.stripe_bytes = stripe_bytes_of(root.journal->file(), system);
    if (const Lease* lease = root.journal->lease()) {
        destination.lease = lease->terms();
        if (!lease->predecessor().empty()) {
            root.warnings.push_back("took over the lock of a dead writer: " + lease->predecessor());
        }
    }
}

void resume(Opening& opening, const Schema& schema, const Settings& settings, const std::string& fingerprint,
            RootState& root) {
    root.file = std::make_shared<PosixFile>(opening.destination.path, PosixFile::Access::write);
    if (!is_local(opening.destination.file_system)) {
        root.file->refresh();
    }
    finish_pending_patch(*root.file);
    RecoveredFile found = recover_to_resume(opening.destination.path, root);
    found.file.reset();
    found.watch.reset();
    check_can_resume(found, schema, fingerprint);
    opening.format = found.format;
    opening.found = state_of(found.stored);
    opening.table = found.stored.table;
    for (std::size_t i = 0; i < opening.table.size(); ++i) {
        const AnyVariable& variable = opening.table[i];
        opening.written[i] = std::move(found.stored.summaries[i].written);
        opening.chunks.push_back(found.contents.chunks[variable.name]);
        opening.filters.push_back(found.contents.filters[variable.name]);
        check_can_compress(variable, opening.chunks[i], opening.filters[i], settings);
    }
    take_stock(opening, schema, found.contents, settings, root);
    opening.stored_steps = found.stored.label.state == FileState::open ? finish_killed_run(found, root)
                                                                       : steps_in(found.contents.schema);
    // Only a run that was killed while it added its first steps counts more than the file has.
    opening.steps = std::min(found.stored.steps, std::max(opening.stored_steps, steps_in(schema)));
    opening.epoch = found.index->next_epoch();
    mark_open(opening, found, settings.mpi_hints, root);
    root.index = std::move(found.index);
    for (const std::string& damage : found.stored.damage) {
        root.warnings.push_back(damage + "; cells that were lost count as missing");
    }
    std::error_code ignored;
    fs::remove(draft_path(opening.destination.path),
               ignored);  // of a run that was killed while it replaced the file
}

}  // namespace

Settings with_stripes_of(const Destination& destination, Settings settings) {
    if (destination.stripe_bytes > 0) {
        settings.mpi_hints.try_emplace("striping_unit", std::to_string(destination.stripe_bytes));
    }
    return settings;
}

Opening prepare_file(const fs::path& path, const Schema& schema, const WriterOptions& options,
                     Settings settings, std::size_t nodes, const Original* original, RootState& root) {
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
    lock(opening.destination, settings.file, nodes, root);
    settings = with_stripes_of(opening.destination, settings);
    check_has_transport(settings.write.transport, root.journal->file());

    const bool exists = file_exists(opening.destination.path);
    if (exists && options.mode == Mode::create_new) {
        fail(ErrorCode::exists, "the file exists already, and the mode is create_new");
    }
    // Opening it also refuses a write-protected file, which a rename would not.
    const bool has_content =
        exists && PosixFile(opening.destination.path, PosixFile::Access::write).size() > 0;
    opening.written.resize(schema.variables().size());
    if (options.mode == Mode::resume && has_content) {
        resume(opening, schema, settings, options.fingerprint, root);
    } else {
        opening.format =
            settings.file.format == Format::automatic ? format_for_name(path) : settings.file.format;
        opening.table = table_of(schema);
        create(opening, schema, settings, options.fingerprint, original, root);
    }
    opening.destination.file = file_identity_of(*root.file);
    opening.destination.run = root.journal->first_free_offset();
    return opening;
}

Bytes encode(const Opening& opening) {
    Encoder encoder;
    encoder.text(opening.destination.path.string());
    encoder.text(opening.destination.driver_prefix);
    encoder.number(static_cast<std::uint64_t>(opening.format));
    encoder.number(static_cast<std::uint64_t>(opening.found));
    encoder.number(opening.destination.id);
    encoder.number(opening.epoch);
    encoder.number(opening.destination.run);
    encoder.number(static_cast<std::uint64_t>(opening.destination.file_system));
    encoder.number(opening.destination.is_coherent ? 1 : 0);
    encoder.number(opening.destination.stripe_bytes);
    encoder.raw(std::as_bytes(std::span(&opening.destination.file, 1)));
    encoder.raw(std::as_bytes(std::span(&opening.destination.journal, 1)));
    encoder.raw(std::as_bytes(std::span(&opening.destination.lease, 1)));
    encoder.number(opening.steps);
    encoder.number(opening.stored_steps);
    encode(encoder, opening.table);
    EntryWriter written(opening.table);
    for (std::size_t i = 0; i < opening.table.size(); ++i) {
        encoder.shape(opening.chunks[i]);
        encoder.shape(opening.filters[i]);
        encoder.blob(opening.own_fills[i]);
        written.add(i, opening.written[i]);
    }
    encoder.raw(written.take());
    return encoder.take();
}

Opening decode_opening(ByteSpan bytes) {
    Decoder decoder(bytes);
    Opening opening;
    opening.destination.path = decoder.text();
    opening.destination.driver_prefix = decoder.text();
    opening.format = static_cast<Format>(decoder.number());
    opening.found = static_cast<Found>(decoder.number());
    opening.destination.id = decoder.number();
    opening.epoch = decoder.number();
    opening.destination.run = decoder.number();
    opening.destination.file_system = static_cast<FileSystem>(decoder.number());
    opening.destination.is_coherent = decoder.number() == 1;
    opening.destination.stripe_bytes = decoder.number();
    opening.destination.file = take_fields<FileIdentity>(decoder);
    opening.destination.journal = take_fields<FileIdentity>(decoder);
    opening.destination.lease = take_fields<LeaseTerms>(decoder);
    opening.steps = decoder.number();
    opening.stored_steps = decoder.number();
    opening.table = decode_table(decoder);
    for (std::size_t i = 0; i < opening.table.size(); ++i) {
        opening.chunks.push_back(decoder.shape());
        const Shape filters = decoder.shape();
        opening.filters.emplace_back(filters.begin(), filters.end());
        const ByteSpan fill = decoder.blob();
        opening.own_fills.emplace_back(fill.begin(), fill.end());
    }
    opening.written = EntryReader(opening.table).read_regions(decoder.rest());
    return opening;
}

}  // namespace slabio::detail
