#include "reader/open_records.hpp"

#include <algorithm>

#include "reader/holdings.hpp"

namespace slabio::detail {

OpenRecords::OpenRecords(Ledger& ledger, RecoveredFile& found, JournalContents& journal,
                         std::shared_ptr<PosixFile> journal_file, const FileImage& image, bool is_intact)
    : found_(found), file_bytes_(image.size()), is_intact_(is_intact) {
    const RecordedTable& table = ledger.table;
    JournaledValues& values = found.journaled.emplace(std::move(journal_file), table);
    values.add(std::move(journal.bundles));
    const auto note_reach = [&](const Record& record) {
        if (table[record.variable].grows() && record.kind != RecordKind::revoked) {
            reached_[record.variable] = std::max(reached_[record.variable], end_of(record.box, 0));
        }
    };
    EntryReader entries(table);
    ledger.parts.for_each([&](ByteSpan part) {
        entries.read(part, [&](const Record& record) {
            values.note_written(record);
            note_reach(record);
        });
    });
    EntryWriter logged(table);
    for (const Record& record : values.check()) {
        logged.add(record);
        note_reach(record);
    }
    ledger.parts.add(logged.take_parts());
    count_ = entries.steps();
    appended_ = entries.appended();
    repeats_steps_ = entries.repeats_steps();

    for (const ChunkRun& run : entries.places().runs()) {
        const VariableDefinition* variable = find_recorded(found.contents.schema, table[run.variable]);
        if (variable != nullptr && !forms_.contains(run.variable)) {
            forms_[run.variable] = found.file->form(*variable);
        }
        const std::size_t end = variable != nullptr ? run.end(forms_[run.variable].chunk_bytes()) : 0;
        if (variable != nullptr && (is_intact || (run.compressed_bytes == 0 && end <= journal.declared_end &&
                                                  journal.declared_end <= file_bytes_))) {
            places_.add(run);
            found.rooms.insert(found.rooms.end(), run.compressed_bytes == 0 ? 1 : 0, run);
            found.end_of_places = std::max(found.end_of_places, end);
        } else {
            found.has_lost_places = true;
        }
    }
}

StoredLengths OpenRecords::extended(StoredLengths lengths) const {
    if (!is_intact_) {
        return lengths;
    }
    lengths.steps = std::max(lengths.steps, count_.steps);
    for (const auto& [variable, rows] : reached_) {
        std::size_t& length =
            found_.stored.table[variable].has_steps ? lengths.steps : lengths.rows[variable];
        length = std::max(length, rows);
    }
    return lengths;
}

std::optional<bool> OpenRecords::find_place(const Record& record, const VariableDefinition& variable) {
    const auto known = forms_.find(record.variable);
    if (known == forms_.end()) {
        return std::nullopt;
    }
    const StoredForm& form = known->second;
    const Box chunk = form.chunk_box(record.box.start);
    const std::optional<ChunkRun> place = places_.find(record.variable, form.chunk_number(record.box.start));
    if (!place || !contains(chunk, record.box)) {
        return std::nullopt;
    }
    const Shape last = last_cell(record.region());
    if (place->address + (form.is_compressed() ? place->compressed_bytes
                                               : (offset_in(chunk, last) + 1) * form.cell_bytes) >
        file_bytes_) {
        return form.is_early ? std::nullopt : std::optional(false);
    }
    const auto [entered, is_new] = is_entered_.try_emplace({record.variable, place->first});
    if (is_new && fits(leading_box(chunk, 0, 1), variable.shape)) {
        // Another program may have given a plain chunk a place of its own, which then counts.
        const std::optional<StoredChunks> indexed = found_.file->locate(variable, leading_box(chunk, 0, 1));
        entered->second =
            indexed && (!form.is_compressed() || (indexed->chunks.at(0).address == place->address &&
                                                  indexed->chunks[0].bytes == place->compressed_bytes));
    }
    if (!entered->second || !fits(record.box, variable.shape)) {
        found_.journaled.value().add_place(*place);
    }
    return true;
}

/// Without a checkpoint, rows count once all variables of their dimension have them, unless they may belong
/// to a step that does not.
void OpenRecords::count_rows(const StoredLengths& in_file) {
    const RecordedTable& table = found_.stored.table;
    const Schema& schema = found_.contents.schema;
    std::map<std::string, std::vector<std::size_t>> axes;
    for (std::size_t i = 0; i < table.size(); ++i) {
        if (const VariableDefinition* variable =
                table[i].is_growing ? find_recorded(schema, table[i]) : nullptr) {
            axes[variable->dimensions[0]].push_back(i);
        }
    }
    for (const auto& [name, variables] : axes) {
        const std::size_t shown = in_file.shape_of(table, variables[0])[0];
        std::size_t rows = shown;
        std::ranges::for_each(variables, [&](std::size_t each) {
            rows = count_.rows.contains(each) ? count_.rows.at(each) : rows;
        });
        rows = is_intact_ ? rows : std::min(rows, shown);
        std::size_t whole_rows = is_intact_ && schema.find_unlimited() == nullptr ? INT64_MAX / 4 : rows;
        for (const std::size_t variable : variables) {
            const Shape& shape = table[variable].shape;
            whole_rows =
                CellSet(found_.index->summary(variable, shape).written)
                    .end_of_whole_rows(shape, rows, std::clamp(reached_[variable], rows, whole_rows));
        }
        for (const AppendedRows& each : appended_) {
            rows = each.variable == variables[0] && each.length <= whole_rows ? std::max(rows, each.length)
                                                                              : rows;
        }
        std::ranges::for_each(variables, [&](std::size_t each) { counted_rows_[each] = rows; });
    }
}

// Where rows may belong to a step, only a checkpoint tells that it has them all.
std::size_t OpenRecords::ended_steps(const Stored& stored) const {
    const std::size_t counted = std::min(found_.index->counted_steps(), stored.steps);
    std::size_t ended = repeats_steps_ || std::ranges::any_of(stored.table, &RecordedVariable::is_growing)
                            ? counted
                            : stored.steps;
    for (std::size_t i = 0; i < stored.table.size() && ended > counted; ++i) {
        if (stored.table[i].has_steps) {
            ended =
                CellSet(stored.summaries[i].written).end_of_whole_rows(stored.table[i].shape, counted, ended);
        }
    }
    return ended;
}

std::vector<Record> OpenRecords::locate_values(const StoredLengths& in_file) {
    const RecordedTable& table = found_.stored.table;
    JournaledValues& values = found_.journaled.value();
    count_rows(in_file);
    std::vector<const VariableDefinition*> variables;
    std::vector<CellSet> present(table.size());
    for (std::size_t i = 0; i < table.size(); ++i) {
        const VariableDefinition* variable =
            variables.emplace_back(find_recorded(found_.contents.schema, table[i]));
        for (const Box& box :
             variable != nullptr ? cells_present(*variable, found_.contents) : std::vector<Box>()) {
            present[i].insert({box});
        }
        if (variable != nullptr && table[i].grows()) {
            values.set_rows_in_file(i, variable->shape[0]);
        }
    }
    const std::uint64_t epoch = found_.index->next_epoch();
    std::vector<Record> revocations;
    for (const auto& [variable, rows] : counted_rows_) {
        if (reached_[variable] > rows) {
            revocations.push_back({.variable = variable,
                                   .box = steps_of(table[variable].shape, rows, reached_[variable] - rows),
                                   .epoch = epoch});
        }
    }
    found_.index->for_each([&](const Record& record) {
        const VariableDefinition* variable = variables[record.variable];
        const std::optional<bool> is_there =
            variable == nullptr || values.keep(record) ? true : find_place(record, *variable);
        if (is_there ? *is_there : present[record.variable].surely_covers(record.box)) {
            return;
        }
        for (const Region& lost :
             is_there ? std::vector{record.region()} : present[record.variable].holes_in(record.region())) {
            revocations.push_back(
                {.variable = record.variable, .box = lost.box, .epoch = epoch, .pattern = lost.pattern});
        }
    });
    return revocations;
}

}  // namespace slabio::detail
