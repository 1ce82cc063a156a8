#include "schema/tracker.hpp"

#include <fmt/ranges.h>

#include <algorithm>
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

/// Throws if the file has one of the change's names for another kind of thing, or has its steps already.
void check_can_add(const Schema& file, const SchemaChange& change) {
    for (const GroupDefinition& group : change.groups) {
        check_is_free(group_title(group.name), file.find_variable(group.name) != nullptr ||
                                                   file.find_dimension(group.name) != nullptr);
    }
    for (const Dimension& dimension : change.dimensions) {
        check_is_free(dimension_title(dimension.name), file.find_group(dimension.name) != nullptr);
        if (const Dimension* steps = dimension.unlimited ? file.find_unlimited() : nullptr) {
            fail(ErrorCode::schema_mismatch, "{} cannot be unlimited, since the file's \"{}\" is already",
                 dimension_title(dimension.name), steps->name);
        }
    }
    for (const VariableDefinition& variable : change.variables) {
        check_is_free(variable_title(variable.name), file.find_group(variable.name) != nullptr);
        for (const std::string& name : variable.dimensions) {
            if (!can_see(variable.name, name)) {
                fail(ErrorCode::schema_mismatch, "{}: the file's {} is not in its group or above it",
                     variable_title(variable.name), dimension_title(name));
            }
        }
    }
}

}  // namespace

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

SchemaChange SchemaTracker::touched_parts(const Schema& given) const {
    const auto& entries = SchemaAccess::log_of(given).entries;
    const bool goes_on = seen_entries_ > 0 && entries.size() >= seen_entries_ &&
                         entries[seen_entries_ - 1].stamp == last_stamp_;
    std::map<SchemaLog::Part, std::set<std::size_t>> places;
    for (const SchemaLog::Entry& entry : std::span(entries).subspan(goes_on ? seen_entries_ : 0)) {
        places[entry.part].insert(entry.place);
    }
    const auto pick = [&]<class T>(SchemaLog::Part part, const std::vector<T>& all) {
        std::vector<T> some;
        std::ranges::for_each(places[part], [&](std::size_t place) { some.push_back(all[place]); });
        return some;
    };
    return {pick(SchemaLog::Part::group, given.groups()),
            pick(SchemaLog::Part::dimension, given.dimensions()),
            pick(SchemaLog::Part::variable, given.variables())};
}

SchemaTracker::Proposal SchemaTracker::proposal_of(const Schema& given) const {
    Proposal proposal;
    const auto name_in_file = [&](const std::string& dimension) {
        return aliases_.contains(dimension)           ? aliases_.at(dimension)
               : proposal.aliases.contains(dimension) ? proposal.aliases.at(dimension)
                                                      : dimension;
    };
    SchemaChange touched = touched_parts(given);
    // The variables that both have tell which dimensions are the same.
    for (const VariableDefinition& variable : touched.variables) {
        if (const VariableDefinition* old = schema_.find_variable(variable.name)) {
            check_alike(variable_title(variable.name), type_and_shape(schema_, *old),
                        type_and_shape(given, variable));
            for (std::size_t d = 0; d < variable.dimensions.size(); ++d) {
                if (schema_.find_dimension(name_in_file(variable.dimensions[d])) == nullptr) {
                    proposal.aliases.emplace(variable.dimensions[d], old->dimensions[d]);
                }
            }
        }
    }
    for (Dimension& dimension : touched.dimensions) {
        if (const Dimension* old = schema_.find_dimension(name_in_file(dimension.name))) {
            check_alike(dimension_title(dimension.name), length_in_words(*old), length_in_words(dimension));
            dimension.name = old->name;
        }
    }
    for (VariableDefinition& variable : touched.variables) {
        std::ranges::transform(variable.dimensions, variable.dimensions.begin(), name_in_file);
    }
    proposal.change = additions_to(schema_, touched.parts());
    std::erase_if(proposal.change.attributes, [&](const AttributeChange& each) {
        const auto stale = overridden_.find(each.title());
        return stale != overridden_.end() && stale->second == each.attribute.value;
    });
    check_can_add(schema_, proposal.change);
    return proposal;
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
