#include "formats/hdf5/strings.hpp"

#include <algorithm>

#include "formats/hdf5/datasets.hpp"
#include "geometry/boxes.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

void select(hid_t space, const Box& box) {
    if (!box.count.empty()) {
        check_hdf5(H5Sselect_hyperslab(space, H5S_SELECT_SET, lengths_of(box.start).data(), nullptr,
                                       lengths_of(box.count).data(), nullptr));
    }
}

}  // namespace

bool holds_strings(hid_t type) {
    return H5Tget_class(type) == H5T_STRING && fixed_length_of(type) != 1;
}

std::size_t fixed_length_of(hid_t type) {
    return check_hdf5(H5Tis_variable_str(type)) > 0 ? 0 : H5Tget_size(type);
}

std::vector<std::string> read_strings(hid_t dataset, const Shape& shape) {
    std::vector<std::string> strings(shape.cells());
    const Handle space(H5Dget_space(dataset));
    const Box part = whole(clipped_to(extent_of(space), shape));
    if (part.cells() == 0) {
        return strings;
    }
    const Handle memory = make_space(lengths_of(shape));
    select(space, part);
    select(memory, part);
    const Handle type(H5Tcopy(dataset));
    const std::size_t length = fixed_length_of(type);
    if (length == 0) {
        std::vector<char*> pointers(strings.size());
        check_hdf5(H5Dread(dataset, type, memory, space, H5P_DEFAULT, pointers.data()), ErrorCode::bad_file);
        std::ranges::transform(pointers, strings.begin(), [](auto* each) { return each ? each : ""; });
        reclaim(type, memory, pointers.data());
        return strings;
    }
    check_hdf5(H5Tset_strpad(type, H5T_STR_NULLPAD));  // HDF5 drops the blanks that pad Fortran's.
    std::string text(Shape(strings.size(), length).cells(), '\0');
    check_hdf5(H5Dread(dataset, type, memory, space, H5P_DEFAULT, text.data()), ErrorCode::bad_file);
    for (std::size_t i = 0; i < strings.size(); ++i) {
        strings[i] = without_padding(std::string_view(text).substr(i * length, length));
    }
    return strings;
}

void check_takes(hid_t dataset, const StringRows& rows) {
    const Handle type(H5Dget_type(dataset));
    if (!holds_strings(type)) {
        fail(ErrorCode::schema_mismatch, "the file has that name for something else");
    }
    const Handle space(H5Dget_space(dataset));
    Lengths extent = extent_of(space);
    if (rows.grows() && !extent.empty() && limits_of(space)[0] == H5S_UNLIMITED) {
        extent[0] = rows.variable.shape[0];
    }
    if (extent != lengths_of(rows.variable.shape)) {
        fail(ErrorCode::schema_mismatch, "it has the shape {} in the file, not {}", to_string(Shape(extent)),
             to_string(rows.variable.shape));
    }
    const std::size_t length = fixed_length_of(type);
    check_strings_fit(rows.values, length - (length > 0 && H5Tget_strpad(type) == H5T_STR_NULLTERM ? 1 : 0));
}

void write_strings(hid_t dataset, const StringRows& rows) {
    if (rows.values.empty()) {
        return;
    }
    const Handle space(H5Dget_space(dataset));
    if (rows.grows()) {
        extend(dataset, space, end_of(rows.box, 0));
    }
    select(space, rows.box);
    const Handle type(H5Tcopy(dataset));
    const std::size_t length = fixed_length_of(type);
    if (length > 0) {
        check_hdf5(H5Tset_strpad(type, H5T_STR_NULLPAD));
    }
    const StringBuffer buffer(rows.values, length);
    check_hdf5(H5Dwrite(dataset, type, make_space({rows.values.size()}), space, H5P_DEFAULT, buffer.data()));
}

}  // namespace slabio::detail
