#pragma once

#include <map>
#include <optional>
#include <string>

#include "formats/hdf5/scales.hpp"

namespace slabio::detail {

/// A creation list that keeps links and attributes in their order: NetCDF writes to no other file.
Handle creation_list(hid_t kind);

/// Adds groups, dimensions, variables and attributes to an HDF5 file, or by NetCDF's conventions to a
/// NetCDF-4 one.
class Hdf5Definer {
public:
    Hdf5Definer(Format format, bool is_new_file)
        : format_(format), next_number_(is_new_file ? std::optional(0) : std::nullopt) {}

    /// Throws if something that no schema can hold has one of the names.
    void check(hid_t file, const Blueprint& blueprint) const;
    /// Returns whether it has freed space that HDF5 may give to values.
    bool define(hid_t file, const Blueprint& blueprint);
    /// Has the scales list the variables so far.
    void list_users(hid_t file) { users_.write(file); }

private:
    [[nodiscard]] bool is_netcdf() const { return format_ == Format::netcdf4; }
    [[nodiscard]] bool has(const std::string& path) const;
    hid_t type_for(Type type);
    [[nodiscard]] bool is_open_ended(const Dimension& dimension) const;
    [[nodiscard]] std::vector<Dimension> dimensions_of(const VariableDefinition& variable) const;
    [[nodiscard]] Handle make_dataset(hid_t type, const std::vector<Dimension>& dimensions, hid_t list,
                                      const std::string& path) const;
    Handle make_variable(std::size_t index, const std::string& path);
    Scale make_scale(const Dimension& dimension, hid_t dataset);
    const Scale& scale_for(const Dimension& dimension);
    void add_dimension(const Dimension& dimension, std::optional<std::size_t> coordinate);
    void add_variable(std::size_t index);
    void put(hid_t object, const std::vector<Attribute>& attributes, const std::string& owner,
             Type type = {}) const;
    Handle make_strings(const StringRows& rows);
    void put(const StringRows& rows);
    bool change(const AttributeChange& each);

    Format format_;
    std::optional<int> next_number_;
    std::map<std::string, Scale> scales_;
    ScaleUsers users_;
    // During `define`.
    hid_t file_ = H5I_INVALID_HID;
    const Blueprint* blueprint_ = nullptr;
    std::map<Type, Handle> types_;
    std::map<std::string, Handle> coordinates_;
};

}  // namespace slabio::detail
