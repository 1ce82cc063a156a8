#pragma once

// Dimensions, as HDF5's dimension scales and with NetCDF's numbers.
//
// A dataset names its scales, and each scale lists its datasets. `H5DSattach_scale` rewrites that list every
// time, which takes the square of their number. So the two sides are written apart here, in the same form.

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/hdf5/values.hpp"

namespace slabio::detail {

struct Scale {
    hobj_ref_t reference;
    std::optional<int> number;  ///< NetCDF's id of the dimension
};

/// Of a dataset that is one.
Scale scale_of(hid_t dataset);
/// NetCDF's ids of a dataset's dimensions; empty unless it lists them.
std::vector<int> dimension_numbers_of(hid_t dataset);

/// A number that no dimension of a NetCDF-4 file has, nor any above it.
int next_dimension_number(hid_t file);
void set_dimension_number(hid_t dataset, int number);

/// What scales have yet to list.
class ScaleUsers {
public:
    /// Has a new dataset name its scales, one for each axis.
    void attach(hid_t dataset, std::span<const Scale> scales);
    /// Of a dataset that names them already.
    void add(hid_t dataset);
    /// Adds to each scale's list those that it lacks.
    void write(hid_t file);

private:
    struct User {
        hobj_ref_t dataset;
        int axis;

        bool operator<(const User& other) const {
            return std::pair(dataset, axis) < std::pair(other.dataset, other.axis);
        }
    };

    std::map<hobj_ref_t, std::vector<User>> users_;
};

}  // namespace slabio::detail
