#pragma once

// What slabio keeps in a NetCDF-4 or HDF5 file's metadata (docs/format.md).

#include <optional>
#include <string>

#include "formats/hdf5/handle.hpp"

namespace slabio::detail {

/// Where format versions up to 3 keep the label and the index.
inline constexpr const char* old_group = "_slabio";
inline constexpr const char* old_index = "_slabio/records";

std::optional<std::string> read_label(hid_t file);
/// Also removes the old group.
void write_label(hid_t file, const std::string& label);

/// The mark is the root group's comment, which no program carries into another file.
void set_writers_mark(hid_t file, bool is_open);
bool has_writers_mark(hid_t file);
/// Gives it the label, the writer's mark and, if it is to be NetCDF-4, NetCDF's own.
void mark_new_file(hid_t file, Format format, const std::string& label);

/// Whether it is a file of a format version up to 3, and the very one that slabio wrote.
bool is_old_original(hid_t file);

}  // namespace slabio::detail
