#include "schema/facts.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "schema/names.hpp"
#include "support/notation.hpp"

namespace slabio::detail {
namespace {

std::string type_and_value(const AttributeValue& value) {
    return (value.type() == Type::character ? "" : fmt::format("{} ", to_string(value.type()))) +
           to_string(value);
}

void add_attributes(Facts& facts, const std::vector<Attribute>& attributes, const std::string& owner) {
    for (const auto& [name, value] : attributes) {
        facts.emplace_back(attribute_title(name, owner), type_and_value(value));
    }
}

std::string signature(const VariableDefinition& variable) {
    const bool fold = spells_out_complex(variable);
    std::vector<std::string> names(variable.dimensions.begin(), variable.dimensions.end() - (fold ? 1 : 0));
    if (Speaking::fortran()) {
        std::ranges::reverse(names);
    }
    return fmt::format("{} ({})", to_string(fold ? complex_of(variable.type) : variable.type),
                       fmt::join(names, ", "));
}

/// At most a line of `text`, around the first place where it differs from `other`.
std::string excerpt(const std::string& text, const std::string& other) {
    constexpr std::size_t width = 80;
    const auto same = static_cast<std::size_t>(
        std::mismatch(text.begin(), text.end(), other.begin(), other.end()).first - text.begin());
    const std::size_t from = same < width ? 0 : same - width / 2;
    return (from > 0 ? "..." : "") + text.substr(from, width) + (text.size() > from + width ? "..." : "");
}

}  // namespace

Facts stored_facts(const SchemaParts& parts) {
    Facts facts;
    for (const GroupDefinition& group : parts.groups) {
        facts.emplace_back(group_title(group.name), "a group");
        add_attributes(facts, group.attributes, group_title(group.name));
    }
    for (const Dimension& dimension : parts.dimensions) {
        if (!is_complex_dimension(dimension)) {
            // NetCDF does not tell these two apart.
            const bool open_ended = dimension.grows() || dimension.length == 0;
            facts.emplace_back(dimension_title(dimension.name),
                               open_ended ? "unlimited or 0" : fmt::to_string(dimension.length));
        }
    }
    for (const VariableDefinition& variable : parts.variables) {
        facts.emplace_back(variable_title(variable.name), signature(variable));
        add_attributes(facts, variable.attributes, variable_title(variable.name));
    }
    for (const AttributeChange& change : parts.attributes) {
        facts.emplace_back(change.title(), type_and_value(change.attribute.value));
    }
    return facts;
}

Facts defined_facts(const SchemaParts& parts) {
    Facts facts = stored_facts(parts);
    std::size_t axes = 0;
    for (const Dimension& dimension : parts.dimensions) {
        if (dimension.grows()) {
            facts.emplace_back(fmt::format("the number of {} of {}", dimension.unlimited ? "steps" : "rows",
                                           dimension_title(dimension.name)),
                               fmt::to_string(dimension.length));
            facts.emplace_back(fmt::format("the place of {}", dimension_title(dimension.name)),
                               fmt::to_string(++axes));
        }
    }
    std::size_t number = 0;
    for (const VariableDefinition& variable : parts.variables) {
        facts.emplace_back(fmt::format("variable number {}", ++number),
                           fmt::format("{}{} \"{}\"", variable.masked ? "masked " : "",
                                       to_string(variable.type), variable.name));
        const auto& [size, block, transitions, stepped, compressed, growing] = variable.chunking;
        const auto& [codec, level, shuffle, bits] = variable.compression;
        const auto number_of = [](const auto& choice) { return choice ? static_cast<long>(*choice) : -1; };
        facts.emplace_back("the compression or fill of " + variable_title(variable.name),
                           fmt::format("codec {}, level {}, shuffle {}, bits {}, fill {}", number_of(codec),
                                       number_of(level), number_of(shuffle), number_of(bits),
                                       static_cast<int>(variable.fill)));
        facts.emplace_back("the block hint of " + variable_title(variable.name),
                           block.empty() ? "absent" : to_string(block));
        facts.emplace_back(
            "the chunk size of " + variable_title(variable.name),
            fmt::format("rule {}, edge {}, shape {}, bands {} and {}, k-grid {}",
                        chunk_rule_names.at(static_cast<std::size_t>(size.rule)), size.edge.value_or(0),
                        spoken_shape(size.shape), transitions.conduction_bands, transitions.valence_bands,
                        transitions.k_grid));
    }
    return facts;
}

std::optional<std::string> first_difference(const Facts& a, std::string_view where_a, const Facts& b,
                                            std::string_view where_b) {
    const std::map<std::string_view, std::string> in_a(a.begin(), a.end());
    const std::map<std::string_view, std::string> in_b(b.begin(), b.end());
    const auto only_a =
        std::find_if(a.begin(), a.end(), [&](auto& fact) { return !in_b.contains(fact.first); });
    const auto only_b =
        std::find_if(b.begin(), b.end(), [&](auto& fact) { return !in_a.contains(fact.first); });
    if (only_a != a.end() && only_b != b.end()) {
        return fmt::format("{} is only {}, and {} only {}", only_a->first, where_a, only_b->first, where_b);
    }
    if (only_a != a.end()) {
        return fmt::format("{} is {}, but not {}", only_a->first, where_a, where_b);
    }
    if (only_b != b.end()) {
        return fmt::format("{} is {}, but not {}", only_b->first, where_b, where_a);
    }
    for (const auto& [thing, said] : a) {
        const std::string& other = in_b.at(thing);
        if (said != other) {
            return fmt::format("{} is {} {}, but {} {}", thing, excerpt(said, other), where_a,
                               excerpt(other, said), where_b);
        }
    }
    return std::nullopt;
}

}  // namespace slabio::detail
