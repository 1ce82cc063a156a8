#include <algorithm>

#include <slabio/schema.hpp>

#include "schema/access.hpp"
#include "schema/fill_value.hpp"
#include "schema/lookup.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/notation.hpp"

namespace slabio {
namespace {

using detail::fail;
using Logged = detail::SchemaLog::Part;

/// What no format takes. The libraries apply their own, narrower rules when the file is created.
void check_name(std::string_view kind, const std::string& name) {
    const std::string framed = "/" + name + "/";
    const auto has = [&](std::string_view part) { return framed.find(part) != std::string::npos; };
    if (has("//") || has("/./") || has("/../") || has(std::string_view("\0", 1))) {
        fail(ErrorCode::invalid_argument, "\"{}\" is no valid {} name", name, kind);
    }
    if (const auto levels = static_cast<std::size_t>(std::ranges::count(name, '/'));
        levels > detail::most_group_levels) {
        fail(ErrorCode::invalid_argument, R"({} "{:.40}...": it lies {} groups deep, and the limit is {})",
             kind, name, levels, detail::most_group_levels);
    }
    if (name.starts_with(detail::reserved_prefix)) {
        fail(ErrorCode::invalid_argument, R"({} "{}": names that start with "{}" are reserved)", kind, name,
             detail::reserved_prefix);
    }
}

/// An owner's first attributes are found by a search, so that most schemas need no index of them.
constexpr std::size_t searched_attributes = 16;

void add_attribute(VariableDefinition& variable, const std::string& name, const AttributeValue& value) {
    variable.attributes.push_back(detail::checked_attribute(&variable, name, value));
}

void check_size(const VariableDefinition& variable) {
    std::size_t bytes = size_of(variable.type);
    for (std::size_t d = 0; d < variable.shape.size(); ++d) {
        const std::size_t least = d == 0 && variable.grows() ? 1 : 0;
        if (__builtin_mul_overflow(bytes, std::max(variable.shape[d], least), &bytes) || bytes > INT64_MAX) {
            fail(ErrorCode::invalid_argument, "the size of variable \"{}\" ({} of {}) overflows 63 bits",
                 variable.name, to_string(variable.shape), to_string(variable.type));
        }
    }
}

void check_comes_first(const VariableDefinition& variable, const Dimension& dimension) {
    if (std::count(variable.dimensions.begin() + 1, variable.dimensions.end(), dimension.name) > 0) {
        fail(ErrorCode::invalid_argument, R"(variable "{}": the {} dimension "{}" must come {})",
             variable.name, dimension.growing ? "growing" : "unlimited", dimension.name,
             detail::Speaking::fortran() ? "last" : "first");
    }
}

/// Of a variable whose first dimension is one that grows.
void follow(VariableDefinition& variable, const Dimension& dimension) {
    variable.chunking.stepped = dimension.unlimited;
    variable.chunking.growing = dimension.growing;
    variable.shape[0] = dimension.length;
}

void check_only_unlimited(const Dimension* unlimited, const std::string& name) {
    if (unlimited != nullptr && unlimited->name != name) {
        fail(ErrorCode::invalid_argument, R"(dimension "{}" cannot be unlimited, since "{}" is already)",
             name, unlimited->name);
    }
}

}  // namespace

Schema::Schema() : groups_(1), group_places_{{"", 0}}, log_{{}, std::make_shared<std::atomic<bool>>()} {}
Schema::~Schema() = default;
Schema::Schema(const Schema& other)
    : groups_(other.groups_),
      dimensions_(other.dimensions_),
      variables_(other.variables_),
      group_places_(other.group_places_),
      dimension_places_(other.dimension_places_),
      variable_places_(other.variable_places_),
      attribute_places_(other.attribute_places_),
      log_{other.log_.entries, std::make_shared<std::atomic<bool>>()} {}
Schema::Schema(Schema&& other) noexcept = default;
Schema& Schema::operator=(const Schema& other) {
    *this = Schema(other);
    return *this;
}
Schema& Schema::operator=(Schema&& other) noexcept = default;

void Schema::note(Logged part, std::size_t place) {
    static std::atomic<std::uint64_t> stamps = 0;
    log_.entries.push_back({part, place, ++stamps});
    if (log_.is_untaken) {
        *log_.is_untaken = true;
    }
}

Triangle VariableDefinition::triangle() const {
    const AttributeValue* value = find_attribute(attributes, detail::triangle_attribute);
    if (value == nullptr || shape.size() != 2 || grows() || value->type() != Type::character ||
        (value->is_string_list() && value->size() != 1)) {
        return Triangle::none;
    }
    const std::string text = value->text();
    if (text == "lower") {
        return Triangle::lower;
    }
    return text == "upper" ? Triangle::upper : Triangle::none;
}

bool VariableDefinition::is_boolean() const {
    const AttributeValue* value = find_attribute(attributes, detail::boolean_attribute);
    return type == Type::int8 && value != nullptr && value->type() == Type::character &&
           (!value->is_string_list() || value->size() == 1) && value->text() == detail::boolean_mark;
}

const AttributeValue* VariableDefinition::fill_value() const {
    return find_attribute(attributes, detail::fill_attribute);
}

Dimension Schema::dimension(const std::string& name, std::size_t length) {
    check_name("dimension", name);
    if (dimension_places_.contains(name) || group_places_.contains(name)) {
        fail(ErrorCode::invalid_argument, "dimension \"{}\": the name is already in use", name);
    }
    if (length > INT64_MAX) {
        fail(ErrorCode::invalid_argument, "the length of dimension \"{}\" ({}) overflows 63 bits", name,
             length);
    }
    make_group(detail::parent_of(name));
    dimension_places_.emplace(name, dimensions_.size());
    note(Logged::dimension, dimensions_.size());
    return dimensions_.emplace_back(Dimension{name, length});
}

Dimension Schema::unlimited_dimension(const std::string& name) {
    check_only_unlimited(find_unlimited(), name);
    dimension(name, 0);
    dimensions_.back().unlimited = true;
    return dimensions_.back();
}

Dimension Schema::growing_dimension(const std::string& name, std::size_t length) {
    dimension(name, length);
    dimensions_.back().growing = true;
    return dimensions_.back();
}

Dimension Schema::set_steps(const std::string& dimension, std::size_t steps) {
    if (find_dimension(dimension) == nullptr) {
        fail(ErrorCode::not_found, "there is no dimension \"{}\"", dimension);
    }
    check_only_unlimited(find_unlimited(), dimension);
    Dimension changed{dimension, steps, true};
    for (const VariableDefinition& variable : variables_) {
        if (!variable.dimensions.empty()) {
            check_comes_first(variable, changed);
        }
        if (!variable.dimensions.empty() && variable.dimensions[0] == dimension) {
            VariableDefinition longer{{variable.name, variable.type, variable.shape}};
            follow(longer, changed);
            check_size(longer);
        }
    }
    detail::SchemaAccess::let_grow(*this, {changed});
    return changed;
}

void detail::SchemaAccess::let_grow(Schema& schema, const std::vector<Dimension>& dimensions) {
    if (dimensions.empty()) {
        return;
    }
    for (const Dimension& dimension : dimensions) {
        const std::size_t place = schema.dimension_places_.at(dimension.name);
        schema.dimensions_[place] = dimension;
        schema.note(Logged::dimension, place);
    }
    for (VariableDefinition& variable : schema.variables_) {
        const Dimension* first =
            variable.dimensions.empty() ? nullptr : schema.find_dimension(variable.dimensions[0]);
        if (first != nullptr && first->grows()) {
            follow(variable, *first);
        }
    }
}

Attribute detail::checked_attribute(const AnyVariable* variable, const std::string& name,
                                    const AttributeValue& value) {
    try {
        if (name.empty() || name.find('\0') != std::string::npos || name.starts_with(reserved_prefix)) {
            fail(ErrorCode::invalid_argument, "\"{}\" is no valid attribute name, or is reserved", name);
        }
        return {name,
                variable != nullptr && name == fill_attribute ? as_fill_value(value, variable->type) : value};
    } catch (const Error&) {
        throw current_error(variable != nullptr ? variable_title(variable->name) : "");
    }
}

Group Schema::group(const std::string& name) {
    if (!name.empty()) {
        check_name("group", name);
    }
    make_group(name);
    return {name};
}

std::size_t Schema::make_group(const std::string& name) {
    std::vector<std::string> lacking;
    for (std::string group = name; !group_places_.contains(group); group = detail::parent_of(group)) {
        if (variable_places_.contains(group) || dimension_places_.contains(group)) {
            fail(ErrorCode::invalid_argument, "group \"{}\": the name is already in use", group);
        }
        lacking.push_back(group);
    }
    for (; !lacking.empty(); lacking.pop_back()) {
        group_places_.emplace(lacking.back(), groups_.size());
        note(Logged::group, groups_.size());
        groups_.push_back({{lacking.back()}, {}});
    }
    return group_places_.at(name);
}

AnyVariable Schema::variable(const std::string& name, Type type, const std::vector<Dimension>& dimensions,
                             const VariableOptions& options) {
    check_name("variable", name);
    if (variable_places_.contains(name) || group_places_.contains(name)) {
        fail(ErrorCode::invalid_argument, "variable \"{}\": the name is already in use", name);
    }
    if (dimensions.size() > max_dimensions) {
        fail(ErrorCode::invalid_argument, "variable \"{}\" has {} dimensions; at most 8 are possible", name,
             dimensions.size());
    }
    VariableDefinition variable{{name, type, {}},
                                {},
                                {},
                                {options.chunks, options.block, options.transitions},
                                options.masked,
                                options.compression,
                                options.fill};
    if (constexpr std::size_t most_bits = 52; options.compression.significant_bits > most_bits) {
        fail(ErrorCode::invalid_argument, "variable \"{}\": significant_bits is {}, and can be {} at most",
             name, options.compression.significant_bits.value_or(0), most_bits);
    }
    for (const Dimension& dimension : dimensions) {
        const Dimension* own = find_dimension(dimension.name);
        if (own == nullptr || (own->length != dimension.length && !own->grows())) {
            fail(ErrorCode::invalid_argument, R"(variable "{}": dimension "{}" of {} is not in this schema)",
                 name, dimension.name, dimension.length);
        }
        if (!detail::can_see(name, dimension.name)) {
            fail(ErrorCode::invalid_argument,
                 R"(variable "{}": dimension "{}" is not in its group or above it)", name, dimension.name);
        }
        variable.dimensions.push_back(dimension.name);
        variable.shape.push_back(own->length);
        if (own->grows()) {
            check_comes_first(variable, *own);
            follow(variable, *own);
        }
    }
    check_size(variable);
    if (options.triangle != Triangle::none) {
        if (dimensions.size() != 2 || variable.grows()) {
            fail(ErrorCode::invalid_argument, "variable \"{}\" is no matrix, so it has no triangle", name);
        }
        add_attribute(variable, detail::triangle_attribute,
                      options.triangle == Triangle::lower ? "lower" : "upper");
    }
    if (options.boolean) {
        if (type != Type::int8) {
            fail(ErrorCode::invalid_argument, "variable \"{}\": booleans are stored as int8, not as {}", name,
                 to_string(type));
        }
        add_attribute(variable, detail::boolean_attribute, detail::boolean_mark);
    }
    if (options.fill_value || options.masked) {
        add_attribute(variable, detail::fill_attribute,
                      options.fill_value.value_or(detail::fill_or_default(variable)));
    }
    make_group(detail::parent_of(name));
    variable_places_.emplace(name, variables_.size());
    note(Logged::variable, variables_.size());
    return variables_.emplace_back(std::move(variable));
}

std::size_t Schema::attribute_place(Logged part, std::size_t owner, const std::string& name) const {
    const auto& all = part == Logged::group ? groups_[owner].attributes : variables_[owner].attributes;
    for (std::size_t place = 0; place < std::min(all.size(), searched_attributes); ++place) {
        if (all[place].name == name) {
            return place;
        }
    }
    const auto found = attribute_places_.find({part, owner, name});
    return found != attribute_places_.end() ? found->second : all.size();
}

void Schema::set_attribute(Logged part, std::size_t owner, Attribute attribute) {
    auto& all = part == Logged::group ? groups_[owner].attributes : variables_[owner].attributes;
    const std::size_t place = attribute_place(part, owner, attribute.name);
    if (place >= searched_attributes) {
        attribute_places_.try_emplace({part, owner, attribute.name}, place);
    }
    if (place < all.size()) {
        all[place] = std::move(attribute);
    } else {
        all.push_back(std::move(attribute));
    }
    note(part, owner);
}

const AttributeValue* detail::SchemaAccess::find_attribute(const Schema& schema, const std::string& owner,
                                                           bool of_variable, const std::string& name) {
    const std::size_t own = (of_variable ? schema.variable_places_ : schema.group_places_).at(owner);
    const auto& all = of_variable ? schema.variables_[own].attributes : schema.groups_[own].attributes;
    const std::size_t place =
        schema.attribute_place(of_variable ? Logged::variable : Logged::group, own, name);
    return place < all.size() ? &all[place].value : nullptr;
}

void Schema::attribute(const AnyVariable& variable, const std::string& name, const AttributeValue& value) {
    const std::size_t place = index_of(variable);
    set_attribute(Logged::variable, place, detail::checked_attribute(&variables_[place], name, value));
}

void Schema::attribute(const Group& group, const std::string& name, const AttributeValue& value) {
    const std::size_t place = make_group(this->group(group.name).name);
    set_attribute(Logged::group, place, detail::checked_attribute(nullptr, name, value));
}

void Schema::attribute(const std::string& name, const AttributeValue& value) {
    attribute(Group{}, name, value);
}

const GroupDefinition* Schema::find_group(std::string_view name) const {
    const auto place = group_places_.find(name);
    return place == group_places_.end() ? nullptr : &groups_[place->second];
}

const Dimension* Schema::find_dimension(std::string_view name) const {
    const auto place = dimension_places_.find(name);
    return place == dimension_places_.end() ? nullptr : &dimensions_[place->second];
}

const Dimension* Schema::find_unlimited() const {
    const auto found =
        std::find_if(dimensions_.begin(), dimensions_.end(), [](auto& each) { return each.unlimited; });
    return found == dimensions_.end() ? nullptr : &*found;
}

const VariableDefinition* Schema::find_variable(std::string_view name) const {
    const auto place = variable_places_.find(name);
    return place == variable_places_.end() ? nullptr : &variables_[place->second];
}

std::size_t Schema::index_of(const AnyVariable& variable) const {
    const std::size_t index = detail::index_by_name(*this, variable.name);
    detail::check_same(variables_[index], variable, variables_[index].grows());
    return index;
}

}  // namespace slabio
