#include "reader/recovery.hpp"

#include <algorithm>

#include "geometry/sweep.hpp"
#include "reader/holdings.hpp"
#include "reader/old_versions.hpp"
#include "reader/open_records.hpp"
#include "schema/access.hpp"
#include "schema/conventions.hpp"
#include "schema/lookup.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/paths.hpp"
#include "support/status.hpp"

namespace slabio::detail {
namespace {

constexpr std::string_view bad_records = "its records are damaged";

/// Notes why if there is none.
std::optional<Ledger> ledger_in_journal(FileWatch::Look& look, Stored& stored) {
    const std::string journal = journal_path(look.image.file().path()).string();
    std::optional<JournalContents>& found = look.journal;
    if (!found) {
        // A writer makes an empty one for its lock.
        const bool is_there = file_exists(journal) && std::filesystem::file_size(journal) > 0;
        stored.problem = fmt::format("the file was never closed, and its journal {} is {}", journal,
                                     is_there ? "damaged, or another file's" : "gone");
        return std::nullopt;
    }
    if (found->dropped_bytes) {
        stored.damage.push_back(
            fmt::format("torn or damaged frames of the journal {} were dropped", journal));
    }
    return std::move(found->ledger);
}

/// Of the records whose cells the file has no place for. Those beyond its steps and rows would count again
/// once it has grown.
std::vector<Record> revoke_what_is_cut_off(const RecoveredFile& found, OpenRecords* open) {
    const Contents& contents = found.contents;
    const RecordedTable& table = found.stored.table;
    const std::uint64_t epoch = found.index->next_epoch();
    std::vector<Record> revocations;
    for (const Record& record : found.index->beyond_file()) {
        revocations.push_back(revocation_of(record, epoch));
    }
    for (std::size_t i = 0; open == nullptr && i < table.size(); ++i) {
        if (const VariableDefinition* variable = find_recorded(contents.schema, table[i]);
            variable != nullptr &&
            (contents.cut_short.contains(variable->name) || contents.allocated.contains(variable->name))) {
            for (const Box& box :
                 not_covered_by(whole(variable->shape), cells_present(*variable, contents))) {
                revocations.push_back({.variable = i, .box = box, .epoch = epoch});
            }
        }
    }
    return revocations;
}

StoredLengths lengths_in(const Schema& in_file, const RecordedTable& table) {
    StoredLengths lengths(steps_in(in_file));
    for (std::size_t i = 0; i < table.size(); ++i) {
        if (const VariableDefinition* variable =
                table[i].is_growing ? find_recorded(in_file, table[i]) : nullptr) {
            lengths.rows[i] = variable->shape[0];
        }
    }
    return lengths;
}

void add_corrections(RecoveredFile& found, const std::vector<Record>& records) {
    found.index->correct(records);
    found.corrections.insert(found.corrections.end(), records.begin(), records.end());
}

void describe_contents(RecoveredFile& found, const RecordedTable& table, bool may_lack_chunks = false) {
    found.contents = describe(*found.file, table, found.stored.label.state, may_lack_chunks);
    if (const auto& cut = found.contents.cut_short; !cut.empty()) {
        found.stored.damage.push_back("the file is cut short: it ends before the last cell of " +
                                      variable_title(cut.begin()->first));
    }
}

bool is_earlier_copy(const RecoveredFile& found, const RecordedTable& table) {
    std::size_t rows = 0;
    for (const RecordedVariable& recorded : table) {
        const VariableDefinition* variable =
            recorded.grows() ? find_recorded(found.contents.schema, recorded) : nullptr;
        rows += variable != nullptr ? variable->shape[0] : 0;
    }
    return found.last_run && found.last_run->state.has_ended == 0 && rows < found.last_run->state.rows;
}

struct Recovery {
    Sampling sampling = Sampling::checked;
    MakeScratch make_scratch{};
    bool may_skip_records = false;
};

/// False unless a closed file's index has a summary, which holds for the file as it is.
bool take_summary(const Extract& index, RecoveredFile& found) {
    std::optional<IndexHead> head = decode_index_head(index, found.stored.label.id);
    if (!head) {
        return false;
    }
    Stored stored{.label = found.stored.label,
                  .fingerprint = std::move(head->ledger.fingerprint),
                  .table = std::move(head->ledger.table)};
    Contents contents = describe(*found.file, stored.table, stored.label.state);
    Outlines outlines;
    for (const RecordedVariable& recorded : stored.table) {
        if (const VariableDefinition* variable = find_recorded(contents.schema, recorded);
            variable != nullptr && is_declared_unsigned(*variable) == recorded.is_declared_unsigned) {
            outlines.emplace_back(variable->shape, variable->triangle());
        }
    }
    if (!contents.cut_short.empty() ||
        !at(bad_records, [&] { return decode_summary(head->summary, outlines, stored); })) {
        return false;
    }
    found.stored_rows = take_recorded_lengths(contents.schema, stored, false);
    found.stored = std::move(stored);
    found.contents = std::move(contents);
    found.unread_index = index;
    found.unread_bytes = head->record_bytes;
    return true;
}

void distrust_statistics(RecoveredFile& found) {
    drop_statistics(found, [](const Record&) { return true; });
    for (Summary& summary : found.stored.summaries) {
        if (summary.stats.quality != StatsQuality::absent) {
            summary.stats = {
                StatsQuality::absent,
                "the file was changed or copied after it was closed; they count again once `slabio "
                "verify` has passed"};
        }
    }
    found.stored.next_epoch = found.index->next_epoch();
}

/// False if the file lacks something that its journal says it has.
bool describe_as_found(const FileWatch::Look& look, const RecordedTable& table, bool has_open_records,
                       RecoveredFile& found) {
    const bool is_whole = !look.has_lost_patches &&
                          !(has_open_records && (look.image.size() < look.journal.value().declared_end ||
                                                 was_trimmed(look.image)));
    describe_contents(found, table, !is_whole);
    if (has_open_records && is_whole && is_earlier_copy(found, table)) {
        found.contents = describe(*found.file, table, FileState::open, true);
        return false;
    }
    return is_whole;
}

/// False if the file is not the one that its label was written for.
bool take_records(FileWatch::Look& look, const FileWatch& watch, RecoveredFile& found,
                  const Recovery& recovery) {
    const Sampling sampling = recovery.sampling;
    const MakeScratch& make_scratch = recovery.make_scratch;
    const Label& label = found.stored.label;
    const bool is_old = has_old_index(label);
    std::optional<Ledger> ledger;
    bool is_original = true;
    if (label.state == FileState::open) {
        if (!found.file->has_writers_mark() && !(is_old && found.format == Format::cdf5)) {
            return false;
        }
        ledger = at(bad_records, [&] { return ledger_in_journal(look, found.stored); });
        found.last_run = look.journal ? std::move(look.journal->last_run) : std::nullopt;
    } else {
        const Extract index = at(bad_records, [&] { return found.file->index(sampling); });
        const std::chrono::nanoseconds changed(look.image.file().size_and_time().second);
        if (const auto time = found.file->time_of_close();
            time != std::chrono::floor<std::chrono::seconds>(changed)) {
            found.lost_time_of_close = time;
        }
        if (recovery.may_skip_records && !is_old && !found.lost_time_of_close && take_summary(index, found)) {
            return true;
        }
        at(bad_records, [&] {
            is_original = starts_with_frame(index);
            ledger = decode_index(index, label.id, make_scratch);
        });
        found.stored.problem = ledger ? "" : "the records in the file are damaged";
    }
    const bool has_open_records =
        ledger && label.state == FileState::open && journals_ahead_of_metadata(label);
    const bool is_intact =
        describe_as_found(look, ledger ? ledger->table : RecordedTable(), has_open_records, found);
    if (!ledger) {
        return is_original || !found.contents.cut_short.empty();  // Its index was cut off with its data.
    }
    at(bad_records, [&] {
        std::optional<OpenRecords> open;
        if (has_open_records) {
            open.emplace(*ledger, found, *look.journal, watch.journal(), look.image, is_intact);
        }
        index_records(std::move(*ledger), found, make_scratch, open ? &*open : nullptr);
    });
    if (found.lost_time_of_close && sampling == Sampling::checked) {
        distrust_statistics(found);
    }
    return !is_old || label.state == FileState::open || old_index_fits(found, sampling);
}

std::string warning_for(const std::optional<Label>& label) {
    if (label && label->state == FileState::complete) {
        return "";
    }
    return fmt::format(
        "{}, so cells that nobody wrote cannot be told from data",
        label
            ? "its label says that cells were missing, but another program has rewritten or changed the file"
            : "slabio's label in it is damaged");
}

/// A file that has NetCDF's marks, and that NetCDF-C cannot open, may be a sound HDF5 file all the same.
void describe_foreign(RecoveredFile& found, const FileImage& image) {
    Status status;
    status.insist([&] { describe_contents(found, {}); });
    if (status.failure() && found.format == Format::netcdf4) {
        try_to([&] {
            RecoveredFile plain{Format::hdf5, open_for_reading(Format::hdf5, image)};
            describe_contents(plain, {});
            found = std::move(plain);
            status = {};
        });
    }
    status.throw_if_failed();
}

RecoveredFile recover_from(FileWatch& watch, const Recovery& recovery) {
    FileWatch::Look look = watch.look(recovery.make_scratch);
    const Format format = detect_format(look.image);
    RecoveredFile found{format, open_for_reading(format, look.image)};
    const auto text = found.file->label();
    const auto label = text ? parse_label(*text) : std::nullopt;
    if (label) {
        found.stored.label = *label;
        found.overlay = look.image.overlay();
        if (take_records(look, watch, found, recovery)) {
            return found;
        }
        found = {format, std::move(found.file)};
    }
    describe_foreign(found, look.image);
    found.stored.problem = text ? warning_for(label) : "";
    return found;
}

RecoveredFile recover_steadily(const std::filesystem::path& path, const Recovery& recovery) {
    for (int looks = 1;; ++looks) {
        auto watch = std::make_unique<FileWatch>(path);
        watch->ask_for_pause(true);
        const auto is_last_word = [&] { return looks == most_looks || !watch->has_metadata_changed(); };
        try {
            RecoveredFile found = recover_from(*watch, recovery);
            if (!found.file->label() || is_last_word()) {
                found.watch = std::move(watch);
                return found;
            }
        } catch (const Error&) {
            if (is_last_word()) {
                throw;
            }
        }
    }
}

}  // namespace

void index_records(Ledger ledger, RecoveredFile& found, const MakeScratch& make_scratch, OpenRecords* open) {
    Schema& schema = found.contents.schema;
    std::vector<std::optional<Triangle>> triangles;
    for (RecordedVariable& recorded : ledger.table) {
        const VariableDefinition* variable = find_recorded(schema, recorded);
        triangles.push_back(variable != nullptr ? std::optional(variable->triangle()) : std::nullopt);
        // An earlier version's journal does not say so, and gets records of this one's on a resume.
        recorded.is_declared_unsigned =
            recorded.is_declared_unsigned || (variable != nullptr && is_declared_unsigned(*variable));
    }
    Stored& stored = found.stored;
    stored.table = ledger.table;
    stored.fingerprint = ledger.fingerprint;
    found.index =
        std::make_unique<IndexBuilder>(ledger.table, ledger.fingerprint, std::move(triangles), make_scratch);
    found.index->define({.late = std::move(ledger.late)});
    const StoredLengths in_file = lengths_in(schema, stored.table);
    found.shown_steps = in_file.steps;
    found.index->add(std::move(ledger.parts), open != nullptr ? open->extended(in_file) : in_file);
    if (open == nullptr) {
        found.rooms = found.index->places().runs();
    }
    add_corrections(found, revoke_what_is_cut_off(found, open));
    if (const std::vector<Record> lost =
            open != nullptr ? open->locate_values(in_file) : std::vector<Record>();
        !lost.empty()) {
        add_corrections(found, lost);
    }
    if (stored.label.state == FileState::open && !found.index->beyond_file().empty()) {
        stored.damage.emplace_back(
            "the journal names steps or rows that the file lacks: another program has cut them off, or the "
            "file is "
            "an earlier copy");
    }
    if (has_old_index(stored.label)) {
        drop_statistics(found, outdated_records(found));
    }
    stored.next_epoch = found.index->next_epoch();
    stored.steps = found.index->steps();
    stored.unended_steps = 0;
    stored.counted_rows = open != nullptr ? open->counted_rows() : found.index->counted_rows();
    stored.steps = open != nullptr ? std::min(stored.steps, open->extended(in_file).steps) : stored.steps;
    found.stored_rows = take_recorded_lengths(schema, stored, open != nullptr);
    for (std::size_t i = 0; i < stored.table.size(); ++i) {
        const VariableDefinition* variable = find_recorded(schema, stored.table[i]);
        stored.summaries.push_back(variable != nullptr ? found.index->summary(i, variable->shape)
                                                       : Summary());
    }
    if (journals_ahead_of_metadata(stored.label)) {
        const std::size_t ended = open != nullptr ? open->ended_steps(stored) : found.index->counted_steps();
        stored.unended_steps = std::exchange(stored.steps, ended) - ended;
    }
}

RecoveredFile recover(const std::filesystem::path& path, Sampling sampling, const MakeScratch& make_scratch) {
    return recover_steadily(path, {sampling, make_scratch});
}

RecoveredFile recover_briefly(const std::filesystem::path& path) {
    return recover_steadily(path, {.may_skip_records = true});
}

bool has_its_samples(const RecoveredFile& found) {
    return has_old_index(found.stored.label) ? old_index_fits(found, Sampling::checked)
                                             : found.file->index(Sampling::checked).size > 0;
}

void drop_statistics(RecoveredFile& found, const RecordFilter& which) {
    std::vector<Record> replacements;
    found.index->for_each([&](const Record& record) {
        if (has_ranges(record.kind) && which(record)) {
            replacements.push_back(without_statistics(record, found.index->next_epoch()));
        }
    });
    add_corrections(found, replacements);
}

}  // namespace slabio::detail
