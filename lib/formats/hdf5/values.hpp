#pragma once

#include <string>
#include <vector>

#include <slabio/attribute.hpp>

#include "formats/hdf5/handle.hpp"
#include "schema/names.hpp"

namespace slabio::detail {

/// The native datatype; for complex numbers, h5py's compound {r, i}.
Handle make_type(Type type, Format format = Format::hdf5);

struct MemoryType {
    Type type;
    Handle handle;
};
/// How to read or write what is stored as `stored`. Throws if slabio has no such type.
MemoryType memory_type(hid_t stored);
/// 0 if `stored` is that memory type, and the size of its numbers if it is the same in big-endian order.
/// Nothing if it differs in any other way.
std::optional<std::size_t> swapped_bytes_of(hid_t stored);

/// In the order of creation, where the file keeps it.
std::vector<std::string> attribute_names(hid_t object);
AttributeValue read_attribute(hid_t object, const std::string& name);
/// Of an attribute that does not exist yet. The formats differ in the forms that they give it.
void write_attribute(hid_t object, const std::string& name, const AttributeValue& value,
                     Format format = Format::hdf5);
/// Of one that may. Returns whether that has freed space which HDF5 may give to values.
bool replace_attribute(hid_t object, const std::string& name, const AttributeValue& value, Format format);

// NetCDF's conventions for dimensions in HDF5 files, which `ncdump` needs.

/// How the name of a dimension scale starts if it is no coordinate variable.
inline constexpr std::string_view bare_dimension_mark =
    "This is a netCDF dimension but not a netCDF variable.";
/// Comes before the name of a variable that shares it with a dimension, but is not its coordinate.
inline constexpr std::string_view non_coordinate_prefix = "_nc4_non_coord_";

/// Makes a dataset the scale of a dimension that has no coordinate variable.
void make_bare_dimension(hid_t dataset, std::size_t length);
bool is_bare_dimension(hid_t dataset);
/// The variable that a dataset holds.
std::string variable_at(const std::string& path);

/// Whether an attribute only spells out dimensions, or marks the file as NetCDF's.
bool is_bookkeeping(const std::string& attribute, bool of_scale);

inline std::string non_coordinate_path(const std::string& variable) {
    return joined(parent_of(variable), std::string(non_coordinate_prefix) + leaf_of(variable));
}

}  // namespace slabio::detail
