#include "interpose/definitions.hpp"

#include <algorithm>
#include <utility>

#include "interpose/route.hpp"

namespace slabio::interpose {
namespace {

/// From NC_BYTE on.
constexpr std::array types{Type::int8,    Type::character, Type::int16, Type::int32,
                           Type::float32, Type::float64,   Type::uint8, Type::uint16,
                           Type::uint32,  Type::int64,     Type::uint64};

/// slabio has one dimension of steps, whose ends are saved as they come, and any number that count rows. The
/// chunks tell which a program means.
bool counts_steps(const Definitions& definitions, int dimension) {
    bool is_used = false;
    for (const Definitions::Group& group : definitions.groups) {
        for (const Definitions::Variable& variable : group.variables) {
            const bool is_first = !variable.dimensions.empty() && variable.dimensions[0] == dimension;
            if (is_first && variable.chunks.at(0) == 1) {
                return true;
            }
            is_used = is_used || is_first;
        }
    }
    return !is_used;
}

void add_dimensions(Schema& schema, const Definitions& now, Format format) {
    for (const auto& [id, dimension] : now.dimensions) {
        const std::string path = now.path_of(dimension.group, dimension.name);
        if (schema.find_dimension(path) != nullptr) {
            continue;
        }
        if (dimension.length > 0) {
            schema.dimension(path, dimension.length);
        } else if (schema.find_unlimited() == nullptr &&
                   (format != Format::netcdf4 || counts_steps(now, id))) {
            schema.unlimited_dimension(path);
        } else {
            schema.growing_dimension(path);
        }
    }
}

void add_variable(Schema& schema, const Definitions& definitions, const std::string& path,
                  const Definitions::Variable& variable, Format format) {
    std::vector<Dimension> dimensions;
    for (const int id : variable.dimensions) {
        const Definitions::Dimension& dimension = definitions.dimensions.at(id);
        dimensions.push_back(*schema.find_dimension(definitions.path_of(dimension.group, dimension.name)));
    }
    if (format != Format::netcdf4 && format != Format::netcdf4_classic) {
        // PnetCDF fills a fixed variable at once, and a record only when it is told to.
        const bool is_filled = variable.has_no_fill == 0 && (dimensions.empty() || !dimensions[0].grows());
        schema.variable(path, variable.type, dimensions, {.fill = is_filled ? Fill::first : Fill::none});
        return;
    }
    const bool deflates = variable.deflate_level > 0;
    schema.variable(
        path, variable.type, dimensions,
        {.chunks =
             variable.chunks.empty() ? ChunkSize(ChunkRule::contiguous) : ChunkSize(Shape(variable.chunks)),
         .compression = deflates ? Compression{Codec::deflate, variable.deflate_level, variable.shuffles != 0}
                                 : Compression(),
         .fill = variable.has_no_fill != 0 ? Fill::none : Fill::automatic});
}

template <class Owner>
void set_attributes(Schema& schema, const Owner& owner, const std::vector<Attribute>& before,
                    const std::vector<Attribute>& now) {
    for (std::size_t i = 0; i < now.size(); ++i) {
        if (i >= before.size() || before[i].name != now[i].name || before[i].value != now[i].value) {
            schema.attribute(owner, now[i].name, now[i].value);
        }
    }
}

}  // namespace

void extend(Schema& schema, const Definitions& before, const Definitions& now, Format format) {
    for (std::size_t number = std::max<std::size_t>(before.groups.size(), 1); number < now.groups.size();
         ++number) {
        schema.group(now.groups[number].path);
    }
    add_dimensions(schema, now, format);
    const Definitions::Group none;
    for (std::size_t number = 0; number < now.groups.size(); ++number) {
        const Definitions::Group& group = now.groups[number];
        const Definitions::Group& old = number < before.groups.size() ? before.groups[number] : none;
        set_attributes(schema, Group{group.path}, old.attributes, group.attributes);
        for (std::size_t id = 0; id < group.variables.size(); ++id) {
            const std::string path = now.path_of(number, group.variables[id].name);
            const bool is_new = id >= old.variables.size();
            if (is_new) {
                add_variable(schema, now, path, group.variables[id], format);
            }
            set_attributes(schema, AnyVariable(*schema.find_variable(path)),
                           is_new ? none.attributes : old.variables[id].attributes,
                           group.variables[id].attributes);
        }
    }
    check_is_plain(schema, now);
}

void check_is_plain(const Schema& schema, const Definitions& definitions) {
    for (std::size_t group = 0; group < definitions.groups.size(); ++group) {
        for (const Definitions::Variable& defined : definitions.groups[group].variables) {
            const std::string path = definitions.path_of(group, defined.name);
            const VariableDefinition* const variable = schema.find_variable(path);
            if (variable == nullptr || variable->type != defined.type) {
                throw Lack("slabio cannot write variable \"" + path + "\"");
            }
            if (variable->is_boolean() || variable->triangle() != Triangle::none) {
                throw Lack("slabio would act on an attribute of variable \"" + path + "\"");
            }
        }
    }
}

AttributeValue default_fill_value(Type type) {
    constexpr double huge = 9.9692099683868690e+36;
    static const std::array<AttributeValue, types.size()> defaults{std::int8_t{-127},
                                                                   '\0',
                                                                   std::int16_t{-32767},
                                                                   -INT32_MAX,
                                                                   static_cast<float>(huge),
                                                                   huge,
                                                                   std::uint8_t{UINT8_MAX},
                                                                   std::uint16_t{UINT16_MAX},
                                                                   UINT32_MAX,
                                                                   INT64_MIN + 2,
                                                                   UINT64_MAX - 1};
    return defaults.at(static_cast<std::size_t>(code_of(type) - 1));
}

AttributeValue fill_value_of(const Definitions::Variable& variable) {
    const AttributeValue* own = find_attribute(variable.attributes, "_FillValue");
    return own != nullptr && own->type() == variable.type && own->size() == 1
               ? *own
               : default_fill_value(variable.type);
}

Type type_from(int code) {
    if (code < 1 || std::cmp_greater(code, types.size())) {
        throw Lack("it has a type of its own");
    }
    return types.at(static_cast<std::size_t>(code - 1));
}

int code_of(Type type) {
    return static_cast<int>(1 + (std::ranges::find(types, type) - types.begin()));
}

}  // namespace slabio::interpose
