#include "formats/hdf5/own_marks.hpp"

#include <array>

#include "formats/hdf5/datasets.hpp"
#include "formats/hdf5/values.hpp"

namespace slabio::detail {
namespace {

constexpr const char* open_comment = "open in slabio";
constexpr const char* old_label = "label";

bool has_link(hid_t file, const char* path) {
    return H5Lexists(file, path, H5P_DEFAULT) > 0;
}

/// Blank if it is no text, which makes it a damaged label.
std::optional<std::string> text_attribute(hid_t file, const char* object, const char* name) {
    const Handle owner(H5Oopen(file, object, H5P_DEFAULT), ErrorCode::bad_file);
    if (check_hdf5(H5Aexists(owner, name), ErrorCode::bad_file) == 0) {
        return std::nullopt;
    }
    try {
        return read_attribute(owner, name).text();
    } catch (const Error&) {
        return "";
    }
}

}  // namespace

std::optional<std::string> read_label(hid_t file) {
    const auto label = text_attribute(file, "/", label_attribute);
    return label || !has_link(file, old_group) ? label : text_attribute(file, old_group, old_label);
}

void write_label(hid_t file, const std::string& label) {
    const Handle root(H5Oopen(file, "/", H5P_DEFAULT));
    replace_attribute(root, label_attribute, label, Format::netcdf4);
    if (has_link(file, old_group)) {
        check_hdf5(H5Ldelete(file, old_group, H5P_DEFAULT));
    }
}

void set_writers_mark(hid_t file, bool is_open) {
    if (has_writers_mark(file) != is_open) {
        check_hdf5(H5Oset_comment_by_name(file, "/", is_open ? open_comment : nullptr, H5P_DEFAULT));
    }
}

void mark_new_file(hid_t file, Format format, const std::string& label) {
    if (format != Format::hdf5 && check_hdf5(H5Aexists(file, "_NCProperties")) == 0) {
        write_attribute(file, "_NCProperties", "version=2", Format::netcdf4);
    }
    if (format == Format::netcdf4_classic && check_hdf5(H5Aexists(file, "_nc3_strict")) == 0) {
        write_attribute(file, "_nc3_strict", 1, Format::hdf5);
    }
    write_label(file, label);
    set_writers_mark(file, true);
}

bool has_writers_mark(hid_t file) {
    std::array<char, 32> comment{};
    check_hdf5(H5Oget_comment_by_name(file, "/", comment.data(), comment.size() - 1, H5P_DEFAULT),
               ErrorCode::bad_file);
    return std::string_view(comment.data()) == open_comment;
}

// The serial NetCDF that other programs use allocates late.
bool is_old_original(hid_t file) {
    return has_link(file, old_group) && has_link(file, old_index) &&
           is_allocated_early(Handle(H5Dopen2(file, old_index, H5P_DEFAULT), ErrorCode::bad_file));
}

}  // namespace slabio::detail
