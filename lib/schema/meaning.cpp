#include "schema/meaning.hpp"

#include <algorithm>
#include <array>

#include "schema/names.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

struct Meaningful {
    std::string_view attribute;
    std::string_view implied;  ///< what its absence stands for, as `to_string` has it; empty if nothing
    bool packs = false;
};

constexpr std::array<Meaningful, 9> meaningful{{{"scale_factor", "1", true},
                                                {"add_offset", "0", true},
                                                {"units", ""},
                                                {"calendar", R"("standard")"},
                                                {"month_lengths", ""},
                                                {"leap_year", ""},
                                                {"leap_month", ""},
                                                {"missing_value", ""},
                                                {"_Encoding", ""}}};

/// CF has two names for some calendars.
std::string in_one_spelling(const std::string& text) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 3> synonyms{
        {{R"("gregorian")", R"("standard")"},
         {R"("365_day")", R"("noleap")"},
         {R"("366_day")", R"("all_leap")"}}};
    const auto* found = std::ranges::find_if(synonyms, [&](const auto& each) { return each.first == text; });
    return found != synonyms.end() ? std::string(found->second) : text;
}

}  // namespace

void check_keeps_meaning(const VariableDefinition& variable, const Attribute& attribute, Held held) {
    const auto* rule = std::ranges::find(meaningful, attribute.name, &Meaningful::attribute);
    if (rule == meaningful.end() || held == Held::nothing) {
        return;
    }
    const AttributeValue* old = find_attribute(variable.attributes, attribute.name);
    const bool is_bound = old != nullptr ? rule->packs || held != Held::of_this_run
                                         : !rule->implied.empty() && held == Held::before_appending;
    const std::string before = old != nullptr ? to_string(*old) : std::string(rule->implied);
    if (is_bound && in_one_spelling(before) != in_one_spelling(to_string(attribute.value))) {
        fail(
            ErrorCode::schema_mismatch,
            "{} is {} in the file, and cannot become {}, since that would change what the values in the file "
            "mean",
            attribute_title(attribute.name, variable_title(variable.name)),
            old != nullptr ? before : "absent", to_string(attribute.value));
    }
}

}  // namespace slabio::detail
