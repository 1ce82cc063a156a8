// define and attribute. The change is staged like a new step, and counts with the next checkpoint.
#include <algorithm>
#include <array>

#include "schema/access.hpp"
#include "schema/fill_value.hpp"
#include "schema/meaning.hpp"
#include "schema/names.hpp"
#include "schema/quantization.hpp"
#include "writer/agreement.hpp"
#include "writer/blueprint.hpp"
#include "writer/calls.hpp"

namespace slabio::detail {
namespace {

using Proposal = SchemaTracker::Proposal;

Held held_by(Session& session, std::size_t variable) {
    return session.engine().path.recorder.known(variable).empty()
               ? Held::nothing
               : std::max(Held::of_this_run, session.opening.held_by(variable));
}

/// Whether an attribute changes which of a variable's values are data. Throws if it would change what they
/// are.
bool changes_masking(Session& session, const Attribute& attribute, std::size_t number) {
    const OpenVariable& variable = (*session.variables)[number];
    const std::string title = attribute_title(attribute.name, variable_title(variable.name));
    if (attribute.name == "_Unsigned") {
        fail(ErrorCode::schema_mismatch, "{} can be set only when the variable is defined", title);
    }
    if (attribute.name != fill_attribute) {
        constexpr std::array<std::string_view, 5> names{"missing_value", "valid_min", "valid_max",
                                                        "valid_range", triangle_attribute};
        return std::ranges::count(names, attribute.name) > 0;
    }
    if (attribute.value == variable.fill_value) {
        return size_of(variable.type) == 1;  // A byte's default masks nothing.
    }
    if (variable.fill == Fill::first || !session.engine().path.recorder.known(number).empty()) {
        fail(ErrorCode::schema_mismatch, "{} cannot change any more, since cells may hold the old fill value",
             title);
    }
    return true;
}

/// What the records need to know of a change, whose first variables are rounded to `bits`. Returns whether
/// any variable's masking changes.
bool describe_change(Session& session, const SchemaChange& change, std::span<const std::size_t> bits,
                     Definitions& definitions) {
    const RecordedTable& table = session.opening.table;
    check_variable_count(table.size() + change.variables.size());
    for (std::size_t i = 0; i < change.variables.size(); ++i) {
        RecordedVariable& entry = definitions.variables[table.size() + i];
        entry = entry_for(change.variables[i], session.opening.has_scales);
        entry.is_late = true;
        entry.significant_bits = i < bits.size() ? bits[i] : 0;
        check_can_be_late(entry);
    }
    const auto entry = [&](std::size_t number) -> RecordedVariable& {
        check_can_be_late(table[number]);
        return definitions.variables.try_emplace(number, table[number]).first->second;
    };
    for (const std::string& name : change.masked) {
        entry(session.variables->number_of(name)).is_masked = true;
    }
    bool any_masking_changes = false;
    for (const auto& [owner, of_variable, attribute] : change.attributes) {
        const std::size_t number = of_variable ? session.variables->number_of(owner) : 0;
        if (of_variable) {
            check_keeps_meaning(*session.variables->tracker().schema().find_variable(owner), attribute,
                                held_by(session, number));
        }
        if (of_variable && attribute.name == range_attribute && table[number].owns_range) {
            entry(number).owns_range = false;
        } else if (of_variable && changes_masking(session, attribute, number)) {
            entry(number).statistics_epoch = session.engine().path.recorder.epoch();
            any_masking_changes = true;
        }
    }
    if (session.comm.is_root()) {
        SchemaParts late = change.parts();
        if (session.opening.base && !session.opening.appends) {
            late.attributes = {};  // A resume's schema gives them, and so may the next one's.
        }
        definitions.late = late_marks_of(late, session.variables->tracker().schema());
        std::erase_if(definitions.late,
                      [&](auto mark) { return session.root.index->ledger().late.contains(mark); });
    }
    return any_masking_changes;
}

/// Every rank's own copy of what is known of the variables.
void extend_tables(Session& session, const Blueprint& blueprint, const Definitions& definitions) {
    Opening& opening = session.opening;
    definitions.add_to(opening.table);
    for (std::size_t i = 0; i < blueprint.parts.variables.size(); ++i) {
        opening.chunks.push_back(blueprint.chunks[i]);
        opening.filters.push_back(filters_for(blueprint.compression[i]));
        opening.own_fills.push_back(own_fill_for(opening.format, blueprint, i));
    }
}

/// Collective, once the tables have the change.
void start_new_parts(Session& session, const SchemaChange& change, std::size_t first_axis) {
    Engine& engine = session.engine();
    const VariableTable& variables = *session.variables;
    std::vector<std::size_t> numbers;
    for (const VariableDefinition& variable : change.variables) {
        numbers.push_back(variables.number_of(variable.name));
        if (variable.masked) {
            engine.masks.add(numbers.back(), true);
        }
    }
    for (const std::string& name : change.masked) {
        engine.masks.add(numbers.emplace_back(variables.number_of(name)), false);
    }
    start_parts(session, first_axis, numbers);
}

/// Collective. `given` is null if the change comes from no schema.
void make_change(Session& session, const Schema* given, const std::function<Proposal()>& propose) {
    const Communicator& comm = session.comm;
    VariableTable& variables = *session.variables;
    session.engine().sync_points.join(wants_define);

    Proposal proposal;
    const SchemaChange& change = proposal.change;
    std::vector<std::size_t> bits;
    comm.all_or_none([&] {
        proposal = propose();
        const Schema& in_file = variables.tracker().schema();
        bits = significant_bits_for(change.variables, given != nullptr ? *given : in_file, session.settings);
        for (std::size_t i = 0; i < bits.size(); ++i) {
            if (bits[i] > 0) {
                declare_rounding(proposal.change, in_file, std::string(change.variables[i].name), bits[i]);
            }
        }
    });
    check_same_facts(comm, "changes of the schema", [&] {
        Facts facts = defined_facts(change.parts());
        for (const std::string& name : change.masked) {
            facts.emplace_back("the masking of " + variable_title(name), "");
        }
        return facts;
    });
    std::optional<Blueprint> blueprint;
    Definitions definitions;
    bool masking_changes = false;
    bool must_move = false;
    comm.all_or_none([&] {
        const Opening& opening = session.opening;
        blueprint.emplace(blueprint_of(given != nullptr ? *given : variables.tracker().schema(),
                                       change.parts(), opening.exact_format, session.settings, nullptr,
                                       {opening.destination.is_coherent, session.nodes.ranks}));
        blueprint->has_scales = opening.has_scales;
        masking_changes = describe_change(session, change, bits, definitions);
        if (comm.is_root()) {
            check_blueprint(opening.format, *blueprint);
            session.engine().path.space.check(*blueprint);
            must_move = !session.engine().path.space.has_room_for(*blueprint);
        }
    });

    const std::size_t first_axis = variables.axes().size();
    const auto take_in = [&] {
        extend_tables(session, *blueprint, definitions);
        variables.define(proposal, given);
        if (comm.is_root()) {
            session.root.index->define(definitions, [&](auto number) { return variables[number].triangle; });
        }
    };
    if (session.opening.format == Format::cdf5 && comm.allreduce(must_move ? 1 : 0, MPI_MAX) != 0) {
        move_file(session, *blueprint, take_in);
        start_new_parts(session, change, 0);
        session.coordinator.agree();
        return;
    }
    Engine& engine = session.engine();
    session.coordinator.agree_on([&] {
        if (!definitions.variables.empty()) {  // The I/O threads read the table.
            engine.path.pipeline.finish_writes();
            engine.path.pipeline.finish_commits();
        }
        take_in();
    });
    if (!change.leaves_file()) {
        engine.path.define(*blueprint, definitions);
    }
    for (const auto& [number, entry] : definitions.variables) {
        engine.path.renew(number);
    }
    // No rank can save the records of a variable, or its new statistics, before the journal has its
    // definition.
    if (masking_changes || !change.variables.empty()) {
        engine.checkpointer.save_definitions();
    }
    start_new_parts(session, change, first_axis);
    if (masking_changes) {
        engine.checkpointer.start();
        engine.checkpointer.finish();
    }
    session.coordinator.agree();
}

}  // namespace

void define_schema(Session& session, const Schema& schema, const Error* fault) {
    make_change(session, &schema, [&] {
        throw_if_any(fault);
        return session.variables->tracker().proposal_of(schema);
    });
    write_quantization_variable(session);
}

void declare_roundings(Session& session) {
    Proposal proposal;
    session.coordinator.agree_on([&] {
        for (const RecordedVariable& variable : session.opening.table) {
            if (variable.significant_bits > 0) {
                declare_rounding(proposal.change, session.variables->tracker().schema(), variable.name,
                                 variable.significant_bits);
            }
        }
    });
    if (!proposal.change.leaves_file()) {
        make_change(session, nullptr, [&] { return proposal; });
    }
}

void write_quantization_variable(Session& session) {
    const Schema& schema = session.variables->tracker().schema();
    const VariableDefinition* info = schema.find_variable(quantization_variable_in(schema));
    if (info == nullptr || !session.comm.is_root()) {
        return;
    }
    session.coordinator.attempt([&] {
        DataPath& path = session.engine().path;
        const std::size_t number = session.variables->number_of(info->name);
        if (const char nothing = 0; session.opening.table[number].is_late &&
                                    path.recorder.known(number).empty() &&
                                    path.recorder.own(number).empty()) {
            path.put({number, {whole(info->shape)}, memory_at(&nothing, 1), Type::character});
        }
    });
}

void define_or_close(Session& session, const Schema& schema) {
    try {
        at(session.opening.appends ? "cannot append" : "cannot resume",
           [&] { define_schema(session, schema); });
    } catch (const Error&) {
        if (!session.coordinator.has_ended()) {
            close_file(session, session.opening.was_complete ? Ending::uncalled : Ending::broken_up);
        }
        throw;
    }
}

void set_attribute(Session& session, const AnyVariable* variable, const std::string& group,
                   const std::string& name, const AttributeValue& value) {
    make_change(session, nullptr, [&] {
        const VariableTable& variables = *session.variables;
        const AnyVariable* owner = variable != nullptr ? &variables[variables.number_of(*variable)] : nullptr;
        if (owner == nullptr && variables.tracker().schema().find_group(group) == nullptr) {
            fail(ErrorCode::not_found, "there is no {}; add it with define()", group_title(group));
        }
        return Proposal{{.attributes = {{owner != nullptr ? owner->name : group, owner != nullptr,
                                         checked_attribute(owner, name, value)}}}};
    });
}

}  // namespace slabio::detail
