#include "reader/survey.hpp"

#include "progress/journal.hpp"
#include "schema/lookup.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// From the journal or the index, as the label says. Notes why if there is none.
std::optional<Ledger> find_ledger(const std::filesystem::path& path, Backend& file, Stored& stored) {
    if (stored.label.state != FileState::open) {
        auto ledger = decode_index(file.index(), stored.label.id);
        stored.problem =
            ledger ? "" : "the records in the file are damaged, or were dropped by a program that rewrote it";
        return ledger;
    }
    const std::string journal = journal_path(path).string();
    auto found = read_journal(path, stored.label.id);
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

std::vector<Record> revoke_what_is_cut_off(const Contents& contents, const VariableTable& table,
                                           std::uint64_t epoch) {
    std::vector<Record> revocations;
    for (std::size_t i = 0; i < table.size(); ++i) {
        const VariableDefinition* variable = find_recorded(contents.schema, table[i]);
        if (const auto cut = contents.cut_short.find(table[i].name);
            variable != nullptr && cut != contents.cut_short.end()) {
            for_each_box_of(
                whole(variable->shape), {cut->second, variable->shape.cells() - cut->second},
                [&](const Box& box) { revocations.push_back({.variable = i, .box = box, .epoch = epoch}); });
        }
    }
    return revocations;
}

void audit(Ledger ledger, Survey& found) {
    const Schema& schema = found.contents.schema;
    std::vector<std::optional<Triangle>> triangles;
    for (const RecordedVariable& recorded : ledger.table) {
        const VariableDefinition* variable = find_recorded(schema, recorded);
        triangles.push_back(variable != nullptr ? std::optional(variable->triangle()) : std::nullopt);
    }
    Stored& stored = found.stored;
    stored.table = ledger.table;
    stored.fingerprint = ledger.fingerprint;
    found.audit = std::make_unique<Audit>(ledger.table, ledger.fingerprint, std::move(triangles));
    const std::size_t steps = steps_in(schema);
    found.audit->add(std::move(ledger.parts), steps);

    found.cut_off = revoke_what_is_cut_off(found.contents, stored.table, found.audit->next_epoch());
    EntryWriter entries(stored.table);
    entries.add(found.cut_off);
    found.audit->add(entries.take_parts(), steps);

    found.audit->settle();
    stored.steps = found.audit->steps();
    for (std::size_t i = 0; i < stored.table.size(); ++i) {
        const VariableDefinition* variable = find_recorded(schema, stored.table[i]);
        stored.summaries.push_back(variable != nullptr ? found.audit->summary(i, variable->shape)
                                                       : Summary());
    }
}

}  // namespace

Survey survey(const std::filesystem::path& path) {
    constexpr std::string_view bad_records = "its records are damaged";
    const Format format = detect_format(path);
    Survey found{format, open_for_reading(format, path)};
    std::optional<Ledger> ledger;
    if (const auto label = found.file->label()) {
        found.stored.label = parse_label(*label);
        ledger = at(bad_records, [&] { return find_ledger(path, *found.file, found.stored); });
    }
    found.contents = describe(*found.file, ledger ? ledger->table : VariableTable());
    if (const auto& cut = found.contents.cut_short; !cut.empty()) {
        found.stored.damage.push_back("the file is cut short: it ends before the last cell of " +
                                      variable_title(cut.begin()->first));
    }
    if (ledger) {
        at(bad_records, [&] { audit(std::move(*ledger), found); });
    }
    return found;
}

Contents describe(Backend& file, const VariableTable& table) {
    Recorded recorded;
    for (const RecordedVariable& variable : table) {
        if (!is_complex(variable.type)) {
            recorded.real_variables.insert(variable.name);
        }
        recorded.has_steps[variable.name] = variable.has_steps;
        if (variable.owns_range) {
            recorded.own_ranges.insert(variable.name);
        }
    }
    return file.describe(recorded);
}

const VariableDefinition* find_recorded(const Schema& in_file, const RecordedVariable& variable) {
    const VariableDefinition* found = in_file.find_variable(variable.name);
    const bool same = found != nullptr && found->type == variable.type &&
                      recorded_shape(*found) == variable.shape && (found->has_steps() || !variable.has_steps);
    return same ? found : nullptr;
}

}  // namespace slabio::detail
