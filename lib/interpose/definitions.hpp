#pragma once

#include <map>
#include <string>
#include <vector>

#include <slabio/schema.hpp>

#include "interpose/netcdf_library.hpp"

namespace slabio::interpose {

/// What a NetCDF-4 file defines, by NetCDF's own numbers.
struct Definitions {
    struct Dimension {
        std::size_t group = 0;
        std::string name{};
        std::size_t length = 0;  ///< 0: unlimited
    };
    struct Variable {
        std::string name{};
        nc_type type = NC_NAT;
        std::vector<int> dimensions{};
        std::vector<std::size_t> chunks{};  ///< empty: contiguous
        int deflate_level = 0;
        int shuffles = 0;
        int has_no_fill = 0;
        int endianness = NC_ENDIAN_NATIVE;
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

/// Throws a `Lack` for what `Definitions` cannot hold.
Definitions describe(int ncid);
/// Gives a file in define mode what it lacks of them. Throws a `Lack` if it numbers anything otherwise.
void define_in(int ncid, const Definitions& definitions);
/// Adds to a schema what has been defined or changed since `before`. Throws what slabio cannot hold.
void extend(Schema& schema, const Definitions& before, const Definitions& now, bool is_classic);

AttributeValue fill_value_of(const Definitions::Variable& variable);
/// Of one of NetCDF's numbers, or of its characters.
Type type_of(nc_type type);

}  // namespace slabio::interpose
