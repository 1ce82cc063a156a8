#pragma once

#include <string>
#include <vector>

#include <slabio/attribute.hpp>

#include "formats/hdf5/handle.hpp"
#include "schema/names.hpp"

namespace slabio::detail {

/// The native datatype; for complex numbers, h5py's compound {r, i}.
Handle make_type(Type type, Format format = Format::hdf5);

/// h5py's: an enumeration of FALSE and TRUE.
Handle make_boolean_type();
bool is_boolean_type(hid_t type);

/// `size` may be `H5T_VARIABLE`.
Handle string_type(std::size_t size, Format format);

/// Strings as HDF5 takes them. It refers to them.
class StringBuffer {
public:
    /// For a type of this fixed `length`, which none exceeds, or with 0 of varying length.
    StringBuffer(std::span<const std::string> strings, std::size_t length);

    [[nodiscard]] const void* data() const {
        return is_fixed_ ? static_cast<const void*>(padded_.data()) : pointers_.data();
    }

private:
    bool is_fixed_;
    std::string padded_;
    std::vector<const char*> pointers_;
};

/// Of a compound or an enumeration.
std::string member_name(hid_t type, unsigned member);

struct MemoryType {
    Type type;
    Handle handle;
};
/// How to read or write what is stored as `stored`: an enumeration is its integers. Throws if slabio has no
/// such type.
MemoryType memory_type(hid_t stored);
/// 0 if `stored` is that memory type, and the size of its numbers if it is the same in big-endian order.
/// Nothing if it differs in any other way.
std::optional<std::size_t> swapped_bytes_of(hid_t stored);

/// In the order of creation, where the file keeps it.
std::vector<std::string> attribute_names(hid_t object);
AttributeValue read_attribute(hid_t object, const std::string& name);
/// An attribute that is one string of a fixed length; empty if it is absent, or anything else.
std::string fixed_text(hid_t object, const char* name);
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

/// "compound", "float16" and the like.
std::string type_in_words(hid_t type);

}  // namespace slabio::detail
