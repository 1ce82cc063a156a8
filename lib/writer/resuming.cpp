#include "writer/resuming.hpp"

#include <algorithm>

#include "formats/patch.hpp"
#include "reader/old_versions.hpp"
#include "reader/recovery.hpp"
#include "schema/lookup.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "writer/adoption.hpp"
#include "writer/blueprint.hpp"
#include "writer/resumed_schema.hpp"
#include "writer/room.hpp"

namespace slabio::detail {
namespace {

std::string in_words(const std::string& fingerprint) {
    return fingerprint.empty() ? "none" : fmt::format("\"{}\"", fingerprint);
}

void check_has_records(const RecoveredFile& found) {
    const Stored& stored = found.stored;
    if (stored.label.state == FileState::foreign) {
        fail(ErrorCode::bad_file,
             "cannot resume a file that slabio did not write, or that another program has changed, since "
             "nothing tells its holes from its data; `slabio copy` makes one that can be resumed, and "
             "Mode::append takes all of it for data");
    }
    if (!stored.problem.empty()) {
        fail(ErrorCode::bad_file, "cannot resume: {}. `slabio copy` rescues its values", stored.problem);
    }
}

void check_goes_on(const RecoveredFile& found, const WriterOptions& options) {
    const Stored& stored = found.stored;
    const Schema& in_file = found.contents.schema;
    if (stored.table.size() != in_file.variables().size() ||
        std::ranges::any_of(stored.table,
                            [&](auto& each) { return find_recorded(in_file, each) == nullptr; })) {
        fail(ErrorCode::schema_mismatch,
             "cannot resume: another program added variables to the file, or changed some");
    }
    const bool is_asked =
        options.mode == Mode::resume || (!options.fingerprint.empty() && !stored.fingerprint.empty());
    if (is_asked && stored.fingerprint != options.fingerprint) {
        fail(ErrorCode::schema_mismatch,
             "cannot resume another calculation's file: its fingerprint is {}, but the program's is {}",
             in_words(stored.fingerprint), in_words(options.fingerprint));
    }
    if (stored.label.state != FileState::open && !found.index->beyond_file().empty()) {
        fail(ErrorCode::bad_file,
             "cannot resume: the records name steps that the file lacks; is it an older copy?");
    }
}

/// Carries out the patches that a killed run left in the journal, but for a hidden one. Returns the steps
/// that the file has then, and notes that the run has ended.
std::size_t finish_killed_run(RecoveredFile& found, const RootState& root) {
    std::size_t steps = found.shown_steps;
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
        entries.add(StepCount{opening.steps, opening.epoch++, 1, found.stored.counted_rows});
        if (found.has_lost_places) {
            entries.add(ChunkRun{0, 0, 0, 0});
            std::ranges::for_each(found.rooms, [&](const ChunkRun& room) { entries.add(room); });
        }
        journal.go_on(found.last_run ? std::optional(found.last_run->state) : std::nullopt, entries,
                      opening.destination.id);
    } else {
        opening.destination.id = random_id();
        journal.restart(found.index->ledger(), opening.destination.id);
    }
    Amendment amendment{
        .label = to_text(Label{opening.destination.id}),
        .keeps_tail = was_killed && (hides_chunks_beyond_end(found.stored.label) || found.end_of_places > 0)};
    if (was_killed && found.end_of_places > root.file->size()) {
        root.file->resize(found.end_of_places);
    }
    for (const RecordedVariable& variable : opening.table) {
        if (variable.owns_range) {
            amendment.ranges.emplace_back(variable.name, std::nullopt);
        }
    }
    amend_file(opening.format, root.file, amendment, hints);
    root.file->sync();  // A patch that came back would cut off what other ranks are about to save.
}

Found state_of(const Stored& stored) {
    return stored.label.state == FileState::complete &&
                   std::ranges::all_of(stored.summaries, &Summary::complete)
               ? Found::complete
               : Found::partial;
}

/// A dataset is written by the name that has its records.
void drop_second_names(RecoveredFile& found) {
    Schema& schema = found.contents.schema;
    std::set<std::string> dropped;
    for (const auto& [second, first] : found.contents.second_names) {
        if (std::ranges::count(found.stored.table, second, &RecordedVariable::name) == 0) {
            dropped.insert(second);
        }
    }
    if (!dropped.empty()) {
        SchemaChange rest{schema.groups(), schema.dimensions(), schema.variables()};
        std::erase_if(rest.variables, [&](auto& variable) { return dropped.contains(variable.name); });
        schema = schema_of(rest);
    }
}

/// A hidden patch is about to be dropped, and tells how many steps the file has without it. An earlier copy
/// of the file has fewer.
bool is_behind_its_journal(const RecoveredFile& found, const RootState& root) {
    if (!found.last_run || found.last_run->state.has_ended != 0 ||
        !found.last_run->ends_in_hidden_patch(found.stored.steps)) {
        return false;
    }
    const std::vector<JournaledPatch>& patches = found.last_run->patches;
    Patch shown;
    for (const JournaledPatch& each : std::span(patches).first(patches.size() - 1)) {
        shown.merge(each.patch);
    }
    const auto file = open_for_reading(found.format, FileImage(root.file, std::move(shown)));
    const Schema schema = describe(*file, found.stored.table, FileState::open).schema;
    return std::ranges::any_of(schema.variables(), [&](const VariableDefinition& each) {
        return each.has_steps() && each.shape[0] < patches.back().earlier_steps;
    });
}

/// A file in which only values differ, by damage or by another program, can still be resumed, to mend them.
RecoveredFile recover_to_resume(Opening& opening, Mode mode, RootState& root) {
    const std::filesystem::path& path = opening.destination.path;
    RecoveredFile found = recover(path, Sampling::skipped, scratch_beside(root));
    if (is_behind_its_journal(found, root)) {
        RunState ended = found.last_run.value().state;  // so that none of its patches counts
        ended.checkpoint = found.last_run.value().complete;
        ended.has_ended = 1;
        root.journal->note(ended, found.stored.label.id);
        found = recover(path, Sampling::skipped, scratch_beside(root));
    }
    const FileState state = found.stored.label.state;
    if (!found.index) {
        return found;
    }
    const bool may_have_changed =
        state != FileState::open && (found.lost_time_of_close || !has_its_samples(found));
    if (may_have_changed) {
        drop_statistics(found, [](const Record& record) { return !record.checksum; });
    }
    opening.was_complete = state == FileState::complete;
    // A file that is appended to again and again may never be complete, and must not be read each time.
    opening.has_doubtful_values =
        may_have_changed || state == FileState::open || (state == FileState::partial && mode == Mode::resume);
    return found;
}

/// The variables that earlier runs masked stay so, whether or not the schema says it again. But a program
/// that appends has not done the work on those that it does not name, so it finishes only what grows.
void keep_masks(Opening& opening) {
    for (const RecordedVariable& variable : opening.table) {
        if (variable.is_masked && (!opening.appends || variable.grows())) {
            opening.beyond.masked.push_back(variable.name);
        }
    }
}

std::vector<std::vector<Region>> adopted_cells(const IndexBuilder& index) {
    const RecordedTable& table = index.ledger().table;
    std::vector<std::vector<Region>> cells(table.size());
    if (!table.empty() && table[0].is_late) {  // as all of another program's variables are
        index.for_each([&](const Record& record) {
            if (record.kind == RecordKind::adopted) {
                cells[record.variable].push_back(record.region());
            }
        });
    }
    return cells;
}

}  // namespace

void resume(Opening& opening, const Schema& schema, const WriterOptions& options, const Settings& settings,
            RootState& root) {
    root.file = std::make_shared<PosixFile>(opening.destination.path, PosixFile::Access::write);
    if (!is_local(opening.destination.file_system)) {
        root.file->refresh();
    }
    finish_pending_patch(*root.file);
    RecoveredFile found = recover_to_resume(opening, options.mode, root);
    found.watch.reset();
    opening.appends = options.mode == Mode::append;
    const bool adopts = opening.appends && found.stored.label.state == FileState::foreign;
    if (adopts) {
        describe_to_adopt(found, schema, options.fingerprint, root);
    }
    found.file.reset();
    drop_second_names(found);
    const Schema& in_file = found.contents.schema;
    check_has_records(found);
    opening.format = found.format;
    opening.exact_format = found.contents.stricter_format.value_or(found.format);
    opening.found = state_of(found.stored);
    opening.table = found.stored.table;
    // NetCDF misreads a file in which only some datasets have scales.
    opening.has_scales =
        found.format != Format::hdf5 || (settings.file.dimension_scales && found.contents.unscaled.empty() &&
                                         !found.contents.has_phony_dimensions);
    compare_schemas(opening, found, schema);
    keep_masks(opening);
    check_goes_on(found, options);
    for (std::size_t i = 0; i < opening.table.size(); ++i) {
        const AnyVariable& variable = opening.table[i];
        opening.written.push_back(std::move(found.stored.summaries[i].written));
        opening.chunks.push_back(found.contents.chunks[variable.name]);
        opening.filters.push_back(found.contents.filters[variable.name]);
        opening.own_fills.push_back(found.contents.own_fill(variable.name));
        check_can_compress(variable, opening.chunks[i], opening.filters[i], std::nullopt);
    }
    opening.adopted = adopted_cells(*found.index);
    if (opening.base) {
        at(opening.appends ? "cannot append" : "cannot resume",
           [&] { check_additions(opening, schema, in_file, settings); });
    }
    for (const Dimension& dimension : in_file.dimensions()) {
        if (dimension.growing) {
            opening.rows[dimension.name] = {
                dimension.length,
                found.stored_rows.try_emplace(dimension.name, dimension.length).first->second};
        }
    }
    check_room(opening, in_file, settings, root);
    if (adopts) {
        prepare_layout(found, settings, root);
    }
    root.journal->protect_like(*root.file);
    opening.was_killed = found.stored.label.state == FileState::open;
    opening.stored_steps = opening.was_killed ? finish_killed_run(found, root) : steps_in(in_file);
    // A run that was killed while it added its first steps counts more than the file has.
    const bool shows_all_steps = !opening.was_killed || !journals_ahead_of_metadata(found.stored.label);
    opening.reached_steps =
        std::min(found.stored.steps + found.stored.unended_steps,
                 std::max(shows_all_steps ? opening.stored_steps : steps_in(in_file), steps_in(schema)));
    opening.steps = std::min(found.stored.steps, opening.reached_steps);
    for (const Record& lost : found.contents.cut_short.empty() ? std::vector<Record>() : found.corrections) {
        if (opening.table[lost.variable].has_steps && lost.kind == RecordKind::revoked) {
            opening.steps = std::min(opening.steps, lost.box.start[0]);  // though the log may have later ones
        }
    }
    root.inheritance = {found.rooms,
                        found.journaled ? found.journaled->places().runs() : std::vector<ChunkRun>()};
    opening.epoch = found.index->next_epoch();
    mark_open(opening, found, settings.mpi_hints, root);
    root.index = std::move(found.index);
    root.logged = std::move(found.journaled);
    for (const std::string& damage : found.stored.damage) {
        root.warnings.push_back(damage + "; cells that were lost count as missing");
    }
}

}  // namespace slabio::detail
