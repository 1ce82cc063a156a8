#include "writer/adoption.hpp"

#include "reader/holdings.hpp"
#include "schema/lookup.hpp"
#include "schema/quantization.hpp"
#include "support/fail.hpp"
#include "writer/replacing.hpp"

namespace slabio::detail {
namespace {

Recorded hints_from(const Schema& schema, Format format) {
    Recorded hints;
    std::ranges::copy_if(schema.dimensions(), std::back_inserter(hints.hinted.emplace()),
                         [&](const Dimension& each) { return !each.growing || format != Format::cdf5; });
    for (const VariableDefinition& variable : schema.variables()) {
        if (!is_complex(variable.type)) {
            hints.real_variables.insert(variable.name);
        }
        if (variable.has_steps()) {
            hints.has_steps[variable.name] = true;
        }
        if (variable.chunking.growing && format != Format::cdf5) {
            hints.growing.insert(variable.name);
        }
        hints.dimensions[variable.name] = variable.dimensions;
    }
    return hints;
}

}  // namespace

void describe_to_adopt(RecoveredFile& found, const Schema& schema, const std::string& fingerprint,
                       RootState& root) {
    if (!found.stored.problem.empty()) {
        root.warnings.push_back(found.stored.problem);
    }
    Recorded hints = hints_from(schema, found.format);
    // In what a tool has made of one of slabio's files, the ranges are slabio's, and are about to be
    // outdated.
    if (found.file->label()) {
        for (const VariableDefinition& variable : found.contents.schema.variables()) {
            hints.own_ranges.insert(variable.name);
        }
    }
    found.contents = found.file->describe(hints);
    const Schema& in_file = found.contents.schema;

    check_variable_count(in_file.variables().size());
    Ledger ledger{{}, fingerprint, Spool(scratch_beside(root)), late_marks_of(parts_of(in_file), in_file)};
    for (const VariableDefinition& variable : in_file.variables()) {
        ledger.table.push_back(entry_for(variable, !found.contents.unscaled.contains(variable.name)));
        ledger.table.back().is_late = true;
        ledger.table.back().significant_bits = declared_significant_bits(variable);
    }
    EntryWriter entries(ledger.table);
    entries.add(StepCount{steps_in(in_file)});
    for (std::size_t i = 0; i < ledger.table.size(); ++i) {
        for (const Box& box : cells_present(in_file.variables()[i], found.contents)) {
            entries.add(Record{i, box, RecordKind::adopted});
        }
    }
    ledger.parts.add(entries.take_parts());
    found.stored = {Label{0, FileState::complete}};
    index_records(std::move(ledger), found, scratch_beside(root));
}

void prepare_layout(const RecoveredFile& found, const Settings& settings, RootState& root) {
    try {
        if (!prepare_to_adopt(found.format, root.file, found.contents, settings.mpi_hints)) {
            Blueprint nothing{found.contents.schema, {}, {}, {}, nullptr, {}};
            nothing.header_room = settings.file.header_room;
            replace_by_moved(std::filesystem::path(root.file->path()), nothing, root,
                             [&] { root.file->sync(); });
        }
    } catch (const Error& error) {
        if (error.code() != ErrorCode::unsupported) {
            throw;
        }
        fail(error.code(), "cannot append in place: {}; `slabio copy` makes a file that can be appended to",
             error.what());
    }
}

}  // namespace slabio::detail
