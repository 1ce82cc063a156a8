#include "formats/netcdf/model.hpp"

#include <algorithm>
#include <map>

#include "formats/limits.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// The format numbers its types from 1, in this order.
constexpr std::array netcdf_types{Type::int8,    Type::character, Type::int16, Type::int32,
                                  Type::float32, Type::float64,   Type::uint8, Type::uint16,
                                  Type::uint32,  Type::int64,     Type::uint64};

class Definer {
public:
    Definer(NetcdfModel& file, const Schema& schema,
            std::span<const NetcdfContents::StoredDimension> dimensions)
        : file_(file), schema_(schema), groups_{{"", file.root()}} {
        for (const auto& dimension : dimensions) {
            dimensions_[dimension.name] = dimension.id;
        }
    }

    void add(const GroupDefinition& group) {
        const std::string title = group_title(group.name);
        groups_[group.name] = group.name.empty() ? file_.root() : at(title, [&] {
            return file_.define_group(groups_.at(parent_of(group.name)), leaf_of(group.name));
        });
        put(groups_[group.name], NetcdfContents::global, group.attributes, title);
    }

    void add(const Dimension& dimension) {
        if (dimensions_.contains(dimension.name)) {
            return;
        }
        dimensions_[dimension.name] = at(dimension_title(dimension.name), [&] {
            return file_.define_dimension(groups_.at(parent_of(dimension.name)), leaf_of(dimension.name),
                                          dimension.unlimited ? 0 : dimension.length);
        });
    }

    void add(const VariableDefinition& variable) {
        NetcdfContents::StoredVariable stored{leaf_of(variable.name), part_type(variable.type), {}};
        for (const std::string& dimension : variable.dimensions) {
            stored.dimensions.push_back(dimensions_.at(dimension));
        }
        if (is_complex(variable.type)) {
            const std::string parts = parts_dimension_of(schema_, variable.name);
            add(Dimension{parts, 2});
            stored.dimensions.push_back(dimensions_.at(parts));
        }
        const int group = groups_.at(parent_of(variable.name));
        const std::string title = variable_title(variable.name);
        put(group, at(title, [&] { return file_.define_variable(group, stored); }), variable.attributes,
            title);
    }

private:
    void put(int group, int variable, const std::vector<Attribute>& attributes, const std::string& owner) {
        for (const Attribute& attribute : attributes) {
            at(attribute_title(attribute.name, owner),
               [&] { file_.put_attribute(group, variable, attribute.name, attribute.value); });
        }
    }

    NetcdfModel& file_;
    const Schema& schema_;
    std::map<std::string, int> groups_;
    std::map<std::string, int> dimensions_;
};

class Describer {
public:
    Describer(NetcdfContents& file, const Recorded& recorded) : file_(file), recorded_(recorded) {}

    Contents describe() {
        std::vector<std::pair<std::string, int>> groups{{"", file_.root()}};
        for (std::size_t i = 0; i < groups.size(); ++i) {
            const auto [name, id] = groups[i];
            add_group(name, id);
            for (const auto& [child, child_id] : file_.subgroups(id)) {
                if (joined(name, child) != reserved_prefix) {
                    groups.emplace_back(joined(name, child), child_id);
                }
            }
        }
        contents_.find_steps(recorded_);
        return std::move(contents_);
    }

private:
    void add_group(const std::string& name, int id) {
        contents_.add_attributes(
            contents_.schema.group(name), file_.attribute_names(id, NetcdfContents::global),
            [&](auto& attribute) { return file_.attribute(id, NetcdfContents::global, attribute); });
        for (const auto& stored : file_.dimensions(id)) {
            const std::string full = joined(name, stored.name);
            contents_.attempt(dimension_title(full), [&] {
                dimensions_[stored.id] = contents_.schema.dimension(full, stored.length);
            });
            if (stored.unlimited) {
                contents_.unlimited.push_back(full);
            }
        }
        int number = 0;
        for (const auto& stored : file_.variables(id)) {
            const std::string full = joined(name, stored.name);
            contents_.attempt(variable_title(full), [&] {
                const std::vector<std::string> names = file_.attribute_names(id, number);
                const auto read = [&](auto& attribute) { return file_.attribute(id, number, attribute); };
                stored.holds_strings
                    ? contents_.add_strings(strings_of(full, stored), names, read)
                    : contents_.add_attributes(add_variable(full, stored), names, read, recorded_);
            });
            ++number;
        }
    }

    StringVariable strings_of(const std::string& name, const NetcdfContents::StoredVariable& stored) {
        StringVariable variable{name};
        for (const int id : stored.dimensions) {
            variable.dimensions.push_back(dimensions_[id].name);
            variable.shape.push_back(dimensions_[id].length);
        }
        return variable;
    }

    AnyVariable add_variable(const std::string& name, const NetcdfContents::StoredVariable& stored) {
        if (!stored.type) {
            fail(ErrorCode::unsupported, "it has a user-defined type");
        }
        Type type = *stored.type;
        std::vector<Dimension> dimensions;
        for (const int id : stored.dimensions) {
            dimensions.push_back(dimensions_[id]);
        }
        if ((type == Type::float32 || type == Type::float64) && !dimensions.empty() &&
            is_complex_dimension(dimensions.back()) && !recorded_.real_variables.contains(name)) {
            type = complex_of(type);
            dimensions.pop_back();
        }
        AnyVariable variable = contents_.schema.variable(name, type, dimensions);
        for (std::size_t d = 0; d < std::min(dimensions.size(), stored.chunks.size()); ++d) {
            contents_.chunks[name].push_back(stored.chunks[d]);
        }
        contents_.filters[name] = stored.filters;
        return variable;
    }

    NetcdfContents& file_;
    const Recorded& recorded_;
    Contents contents_;
    std::map<int, Dimension> dimensions_;
};

}  // namespace

void define_netcdf(NetcdfModel& file, const Blueprint& blueprint,
                   std::span<const NetcdfContents::StoredDimension> dimensions) {
    Definer definer(file, blueprint.schema, dimensions);
    for (const GroupDefinition& group : blueprint.parts.groups) {
        definer.add(group);
    }
    for (const Dimension& dimension : blueprint.parts.dimensions) {
        definer.add(dimension);
    }
    for (const VariableDefinition& variable : blueprint.parts.variables) {
        definer.add(variable);
    }
}

Contents describe_netcdf(NetcdfContents& file, const Recorded& recorded) {
    return Describer(file, recorded).describe();
}

void check_name_was_taken(int status) {
    // NC_ENAMEINUSE, NC_EMAXNAME and NC_EBADNAME. The two libraries' headers cannot share a unit.
    static const std::map<int, const char*> causes{
        {-42, "NetCDF reserves this name, or has it in use for something else"},
        {-53, "NetCDF allows a name 256 bytes at most"},
        {-59,
         "NetCDF allows no such name: one is UTF-8, starts with a letter, a digit or an underscore, has no "
         "control character or slash, and does not end in a blank"}};
    if (const auto cause = causes.find(status); cause != causes.end()) {
        fail(ErrorCode::unsupported, "{}", cause->second);
    }
}

int netcdf_type(Type type) {
    return static_cast<int>(std::find(netcdf_types.begin(), netcdf_types.end(), type) -
                            netcdf_types.begin()) +
           1;
}

std::optional<Type> type_from_netcdf(int code) {
    if (code < 1 || code > static_cast<int>(netcdf_types.size())) {
        return std::nullopt;
    }
    return netcdf_types.at(static_cast<std::size_t>(code - 1));
}

}  // namespace slabio::detail
