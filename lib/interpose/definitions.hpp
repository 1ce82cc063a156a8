#pragma once

#include <map>
#include <string>
#include <vector>

#include <slabio/schema.hpp>

namespace slabio::interpose {

/// The attribute that marks a file as slabio's. No program sees it.
inline constexpr const char* label = "_slabio";

/// What a file defines, by NetCDF's own numbers.
struct Definitions {
    struct Dimension {
        std::size_t group = 0;
        std::string name{};
        std::size_t length = 0;  ///< 0: unlimited
    };
    struct Variable {
        std::string name{};
        Type type = Type::character;
        std::vector<int> dimensions{};
        std::vector<std::size_t> chunks{};  ///< empty: contiguous
        int deflate_level = 0;
        int shuffles = 0;
        int has_no_fill = 0;
        int endianness = 0;
        std::vector<Attribute> attributes{};
    };
    struct Group {
        std::size_t parent = 0;
        std::string name{};
        std::string path{};  ///< as slabio names it
        std::vector<Variable> variables{};
        std::vector<Attribute> attributes{};
    };

    std::vector<Group> groups{};
    std::map<int, Dimension> dimensions{};

    [[nodiscard]] std::string path_of(std::size_t group, const std::string& name) const {
        return group == 0 ? name : groups[group].path + "/" + name;
    }
};

/// Adds to a schema what has been defined or changed since `before`. Throws what slabio cannot hold.
void extend(Schema& schema, const Definitions& before, const Definitions& now, Format format);
/// Throws a `Lack` unless the schema has all these variables, as the plain arrays that they are to stock.
void check_is_plain(const Schema& schema, const Definitions& definitions);

AttributeValue default_fill_value(Type type);
AttributeValue fill_value_of(const Definitions::Variable& variable);
/// From and to an `nc_type` of numbers or characters.
Type type_from(int code);
int code_of(Type type);

}  // namespace slabio::interpose
