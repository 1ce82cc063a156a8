#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <slabio/attribute.hpp>
#include <slabio/shape.hpp>

namespace slabio {

/// A variable of strings, in NetCDF-4 or HDF5. Its values are a part of the file's metadata: one rank writes
/// them, and they have neither records nor statistics. So it stands beside a schema, and not in it.
struct StringVariable {
    std::string name{};
    /// Of the file's schema. A reader gives an empty name for an axis that has no dimension.
    std::vector<std::string> dimensions{};
    std::vector<Attribute> attributes{};
    /// The bytes of each string, if an HDF5 file is to have them at a fixed length. NetCDF's always vary.
    std::size_t fixed_length = 0;
    Shape shape{};  ///< as a reader finds it; a writer goes by the dimensions
};

}  // namespace slabio
