#include "writer/resumed_schema.hpp"

#include <algorithm>

#include "schema/access.hpp"
#include "schema/facts.hpp"
#include "schema/lookup.hpp"
#include "schema/names.hpp"
#include "schema/tracker.hpp"
#include "support/fail.hpp"
#include "writer/blueprint.hpp"

namespace slabio::detail {
namespace {

/// By CF and ACDD these tell of the runs, and not of what the file holds.
bool differs_between_runs(std::string_view attribute) {
    constexpr std::array<std::string_view, 5> names{"history", "date_created", "date_modified", "date_issued",
                                                    "date_metadata_modified"};
    return std::ranges::count(names, attribute) > 0;
}

/// The schema without its new variables, and the groups and dimensions that only those need; and without the
/// attributes that this run may set anew. The file keeps its `date_created`, and what a
/// writer has set after it was opened.
SchemaChange part_in_file(const Schema& schema, const RecoveredFile& found) {
    const Schema& in_file = found.contents.schema;
    SchemaChange base{schema.groups(), schema.dimensions(), schema.variables()};
    std::set<std::string> needed;
    const auto need = [&](std::string name) {
        for (; !name.empty() && needed.insert(name).second; name = parent_of(name)) {
        }
    };
    std::erase_if(base.variables, [&](const VariableDefinition& variable) {
        if (in_file.find_variable(variable.name) != nullptr) {
            return false;
        }
        need(parent_of(variable.name));
        std::ranges::for_each(variable.dimensions, need);
        return true;
    });
    for (const VariableDefinition& variable : base.variables) {
        std::ranges::for_each(variable.dimensions, [&](const std::string& name) { needed.erase(name); });
    }
    std::erase_if(base.dimensions, [&](auto& each) {
        return needed.contains(each.name) && in_file.find_dimension(each.name) == nullptr;
    });
    std::erase_if(base.groups, [&](auto& each) {
        return needed.contains(each.name) && in_file.find_group(each.name) == nullptr;
    });
    for (GroupDefinition& group : base.groups) {
        const GroupDefinition* old = in_file.find_group(group.name);
        std::erase_if(group.attributes, [&](const Attribute& each) {
            const AttributeValue* held =
                old != nullptr ? find_attribute(old->attributes, each.name) : nullptr;
            return differs_between_runs(each.name) &&
                   (held == nullptr ||
                    (*held != each.value && each.name != "date_created" &&
                     !is_late(AttributeChange{group.name, false, each}.title(), found.index->ledger().late)));
        });
    }
    return base;
}

Facts lasting_facts(std::vector<GroupDefinition> groups, std::span<const Dimension> dimensions,
                    std::span<const VariableDefinition> variables) {
    for (GroupDefinition& group : groups) {
        std::erase_if(group.attributes,
                      [](const Attribute& each) { return differs_between_runs(each.name); });
    }
    return stored_facts({groups, dimensions, variables});
}

void check_same_schema(const RecoveredFile& found, const Schema& schema, bool has_scales) {
    const Schema& in_file = found.contents.schema;
    std::vector<Dimension> dimensions = schema.dimensions();
    // Without scales, a file has only the dimensions of its variables.
    std::erase_if(dimensions,
                  [&](auto& each) { return !has_scales && in_file.find_dimension(each.name) == nullptr; });
    const Facts said = lasting_facts(schema.groups(), dimensions, schema.variables());
    Facts held = lasting_facts(in_file.groups(), in_file.dimensions(), in_file.variables());
    drop_late_facts(held, said, found.index->ledger().late);
    if (const auto difference = first_difference(held, "in the file", said, "in the program's schema")) {
        fail(ErrorCode::schema_mismatch, "cannot resume, since the schemas differ: {}", *difference);
    }
    for (const RecordedVariable& variable : found.stored.table) {
        if (schema.find_variable(variable.name) == nullptr &&
            in_file.find_variable(variable.name) != nullptr) {
            continue;  // It is a late one.
        }
        try {
            const VariableDefinition& own = schema.variables()[schema.index_of(variable)];
            if (own.has_steps() != variable.has_steps || own.grows() != variable.grows()) {
                fail(ErrorCode::schema_mismatch, "{} {} in only one of them", variable_title(variable.name),
                     own.has_steps() != variable.has_steps ? "has steps" : "grows");
            }
        } catch (const Error& error) {
            fail(ErrorCode::schema_mismatch,
                 "cannot resume, since the schema differs from the file's records: {}", error.what());
        }
    }
}

std::size_t count_of_parts(const SchemaParts& parts) {
    std::size_t count = parts.variables.size();
    std::ranges::for_each(parts.groups,
                          [&](const GroupDefinition& group) { count += group.attributes.size(); });
    return count;
}

}  // namespace

void compare_schemas(Opening& opening, const RecoveredFile& found, const Schema& schema) {
    const Schema& in_file = found.contents.schema;
    SchemaChange base = opening.appends ? SchemaChange() : part_in_file(schema, found);
    if (opening.appends || count_of_parts(base.parts()) < count_of_parts(parts_of(schema))) {
        opening.base = std::move(base);
    }
    const Schema& known = opening.base ? schema_of(*opening.base) : schema;
    if (!opening.appends) {
        check_same_schema(found, known, opening.has_scales);
    }
    opening.beyond = additions_to(known, parts_of(in_file));
    std::set<std::string_view> used;
    for (const VariableDefinition& variable : in_file.variables()) {
        used.insert(variable.dimensions.begin(), variable.dimensions.end());
    }
    // Until a variable has it, a file does not tell whether an empty dimension is for steps or for rows.
    std::erase_if(opening.beyond.dimensions, [&](const Dimension& each) {
        return !used.contains(each.name) &&
               (each.length == 0 || (each.unlimited && known.find_unlimited() != nullptr));
    });
}

void check_additions(const Opening& opening, const Schema& schema, const Schema& in_file,
                     const Settings& settings) {
    std::map<std::string_view, std::size_t> numbers;
    for (const RecordedVariable& variable : opening.table) {
        numbers.emplace(variable.name, numbers.size());
    }
    const SchemaChange change =
        SchemaTracker(schema_of(opening.base.value()), opening.beyond).proposal_of(schema).change;
    for (const auto& [owner, of_variable, attribute] : change.attributes) {
        if (of_variable) {
            check_keeps_meaning(*in_file.find_variable(owner), attribute, opening.held_by(numbers.at(owner)));
        }
    }
    check_blueprint(opening.format,
                    blueprint_of(schema, change.parts(), opening.exact_format, settings, nullptr, {}));
}

}  // namespace slabio::detail
