#include "schema/tracker.hpp"

#include <fmt/ranges.h>

#include <numeric>
#include <set>

#include "schema/access.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/notation.hpp"

namespace slabio::detail {
namespace {

std::string length_in_words(const Dimension& dimension) {
    if (dimension.grows()) {
        return dimension.unlimited ? "unlimited" : "growing";
    }
    return fmt::to_string(dimension.length);
}

std::string type_and_shape(const Schema& schema, const VariableDefinition& variable) {
    std::vector<std::string> lengths;
    for (const std::string& name : variable.dimensions) {
        lengths.insert(Speaking::fortran() ? lengths.begin() : lengths.end(),
                       length_in_words(*schema.find_dimension(name)));
    }
    return fmt::format("{} ({})", to_string(variable.type), fmt::join(lengths, ", "));
}

void check_alike(const std::string& title, const std::string& in_file, const std::string& in_schema) {
    if (in_file != in_schema) {
        fail(ErrorCode::schema_mismatch, "{} is {} in the file, but {} in the program's schema", title,
             in_file, in_schema);
    }
}

void check_is_free(const std::string& title, bool is_taken) {
    if (is_taken) {
        fail(ErrorCode::schema_mismatch, "{}: the file has that name for something else", title);
    }
}

}  // namespace

class SchemaTracker::Comparison {
public:
    Comparison(const SchemaTracker& tracker, const Schema& given)
        : tracker_(tracker), file_(tracker.schema_), given_(given) {}

    void add(const GroupDefinition& group) {
        if (file_.find_group(group.name) != nullptr) {
            add_attributes(group.name, false, group.attributes);
            return;
        }
        check_is_free(group_title(group.name), file_.find_variable(group.name) != nullptr ||
                                                   file_.find_dimension(group.name) != nullptr);
        proposal.change.groups.push_back(group);
    }

    void compare(const VariableDefinition& variable, const VariableDefinition& old) {
        check_alike(variable_title(variable.name), type_and_shape(file_, old),
                    type_and_shape(given_, variable));
        for (std::size_t d = 0; d < variable.dimensions.size(); ++d) {
            if (file_.find_dimension(name_in_file(variable.dimensions[d])) == nullptr) {
                proposal.aliases.emplace(variable.dimensions[d], old.dimensions[d]);
            }
        }
        add_attributes(variable.name, true, variable.attributes);
        if (variable.masked && !old.masked) {
            proposal.change.masked.push_back(variable.name);
        }
    }

    void add(const Dimension& dimension) {
        const std::string title = dimension_title(dimension.name);
        if (const Dimension* old = file_.find_dimension(name_in_file(dimension.name))) {
            check_alike(title, length_in_words(*old), length_in_words(dimension));
            return;
        }
        check_is_free(title, file_.find_group(dimension.name) != nullptr);
        if (const Dimension* steps = dimension.unlimited ? file_.find_unlimited() : nullptr) {
            fail(ErrorCode::schema_mismatch, "{} cannot be unlimited, since the file's \"{}\" is already",
                 title, steps->name);
        }
        proposal.change.dimensions.push_back(dimension);
    }

    void add(VariableDefinition variable) {
        check_is_free(variable_title(variable.name), file_.find_group(variable.name) != nullptr);
        for (std::string& name : variable.dimensions) {
            if (!can_see(variable.name, name = name_in_file(name))) {
                fail(ErrorCode::schema_mismatch, "{}: the file's {} is not in its group or above it",
                     variable_title(variable.name), dimension_title(name));
            }
        }
        proposal.change.variables.push_back(std::move(variable));
    }

    Proposal proposal;

private:
    [[nodiscard]] std::string name_in_file(const std::string& dimension) const {
        for (const auto* aliases : {&tracker_.aliases_, &proposal.aliases}) {
            if (const auto alias = aliases->find(dimension); alias != aliases->end()) {
                return alias->second;
            }
        }
        return dimension;
    }

    void add_attributes(const std::string& owner, bool of_variable, const std::vector<Attribute>& given) {
        for (const Attribute& attribute : given) {
            if (const AttributeValue* value =
                    SchemaAccess::find_attribute(file_, owner, of_variable, attribute.name);
                value != nullptr && *value == attribute.value) {
                continue;
            }
            AttributeChange change{owner, of_variable, attribute};
            if (const auto stale = tracker_.overridden_.find(change.title());
                stale == tracker_.overridden_.end() || stale->second != attribute.value) {
                proposal.change.attributes.push_back(std::move(change));
            }
        }
    }

    const SchemaTracker& tracker_;
    const Schema& file_;
    const Schema& given_;
};

SchemaTracker::SchemaTracker(const Schema& base, const SchemaChange& beyond) : schema_(base) {
    note_taken(base);
    accept({beyond}, nullptr);
}

const Dimension& SchemaTracker::dimension(const std::string& name) const {
    const auto alias = aliases_.find(name);
    const Dimension* found = schema_.find_dimension(alias != aliases_.end() ? alias->second : name);
    if (found == nullptr) {
        fail(ErrorCode::not_found, "there is no {}; pass a schema that has changed to define()",
             dimension_title(name));
    }
    return *found;
}

SchemaTracker::Proposal SchemaTracker::proposal_of(const Schema& given) const {
    const auto& entries = SchemaAccess::log_of(given).entries;
    const bool goes_on = seen_entries_ > 0 && entries.size() >= seen_entries_ &&
                         entries[seen_entries_ - 1].stamp == last_stamp_;
    std::map<SchemaLog::Part, std::set<std::size_t>> touched;
    for (const SchemaLog::Entry& entry : std::span(entries).subspan(goes_on ? seen_entries_ : 0)) {
        touched[entry.part].insert(entry.place);
    }

    Comparison comparison(*this, given);
    for (const std::size_t place : touched[SchemaLog::Part::group]) {
        comparison.add(given.groups()[place]);
    }
    // The variables that both have come first, since they tell which dimensions are the same.
    std::vector<const VariableDefinition*> new_variables;
    for (const std::size_t place : touched[SchemaLog::Part::variable]) {
        const VariableDefinition& variable = given.variables()[place];
        const VariableDefinition* old = schema_.find_variable(variable.name);
        old != nullptr ? comparison.compare(variable, *old) : new_variables.push_back(&variable);
    }
    for (const std::size_t place : touched[SchemaLog::Part::dimension]) {
        comparison.add(given.dimensions()[place]);
    }
    for (const VariableDefinition* variable : new_variables) {
        comparison.add(*variable);
    }
    return std::move(comparison.proposal);
}

void SchemaTracker::keep_overridden(const SchemaChange& change) {
    for (const AttributeChange& each : change.attributes) {
        if (const AttributeValue* old =
                SchemaAccess::find_attribute(schema_, each.owner, each.of_variable, each.attribute.name)) {
            overridden_.try_emplace(each.title(), *old);
        }
    }
}

void SchemaTracker::accept(const Proposal& proposal, const Schema* given) {
    if (given == nullptr) {
        keep_overridden(proposal.change);
    } else {
        for (const AttributeChange& each : proposal.change.attributes) {
            overridden_.erase(each.title());
        }
        note_taken(*given);
    }
    proposal.change.apply_to(schema_);
    aliases_.insert(proposal.aliases.begin(), proposal.aliases.end());
}

void SchemaTracker::note_taken(const Schema& given) {
    const SchemaLog& log = SchemaAccess::log_of(given);
    seen_entries_ = log.entries.size();
    last_stamp_ = log.entries.empty() ? 0 : log.entries.back().stamp;
    if ((is_untaken_ = log.is_untaken)) {
        *log.is_untaken = false;
    }
}

}  // namespace slabio::detail
