// From NetCDF's definitions to a schema.
#include <algorithm>

#include "interpose/definitions.hpp"

namespace slabio::interpose {
namespace {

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

void add_dimensions(Schema& schema, const Definitions& now, bool is_classic) {
    for (const auto& [id, dimension] : now.dimensions) {
        const std::string path = now.path_of(dimension.group, dimension.name);
        if (schema.find_dimension(path) != nullptr) {
            continue;
        }
        if (dimension.length > 0) {
            schema.dimension(path, dimension.length);
        } else if (schema.find_unlimited() == nullptr && (is_classic || counts_steps(now, id))) {
            schema.unlimited_dimension(path);
        } else {
            schema.growing_dimension(path);
        }
    }
}

void add_variable(Schema& schema, const Definitions& definitions, const std::string& path,
                  const Definitions::Variable& variable) {
    std::vector<Dimension> dimensions;
    for (const int id : variable.dimensions) {
        const Definitions::Dimension& dimension = definitions.dimensions.at(id);
        dimensions.push_back(*schema.find_dimension(definitions.path_of(dimension.group, dimension.name)));
    }
    const bool deflates = variable.deflate_level > 0;
    schema.variable(
        path, type_of(variable.type), dimensions,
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

void extend(Schema& schema, const Definitions& before, const Definitions& now, bool is_classic) {
    for (std::size_t number = std::max<std::size_t>(before.groups.size(), 1); number < now.groups.size();
         ++number) {
        schema.group(now.groups[number].path);
    }
    add_dimensions(schema, now, is_classic);
    const Definitions::Group none;
    for (std::size_t number = 0; number < now.groups.size(); ++number) {
        const Definitions::Group& group = now.groups[number];
        const Definitions::Group& old = number < before.groups.size() ? before.groups[number] : none;
        set_attributes(schema, Group{group.path}, old.attributes, group.attributes);
        for (std::size_t id = 0; id < group.variables.size(); ++id) {
            const std::string path = now.path_of(number, group.variables[id].name);
            const bool is_new = id >= old.variables.size();
            if (is_new) {
                add_variable(schema, now, path, group.variables[id]);
            }
            const VariableDefinition* const variable = schema.find_variable(path);
            if (variable == nullptr) {
                throw Lack("slabio cannot write variable \"" + path + "\"");
            }
            set_attributes(schema, AnyVariable(*variable),
                           is_new ? none.attributes : old.variables[id].attributes,
                           group.variables[id].attributes);
            if (variable->is_boolean() || variable->triangle() != Triangle::none) {
                throw Lack("slabio would act on an attribute of variable \"" + path + "\"");
            }
        }
    }
}

}  // namespace slabio::interpose
