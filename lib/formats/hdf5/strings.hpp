#pragma once

#include <string>
#include <vector>

#include "formats/hdf5/values.hpp"

namespace slabio::detail {

/// Whether a type is one of strings, and not of single characters.
bool holds_strings(hid_t type);
/// 0 if their lengths vary.
std::size_t fixed_length_of(hid_t type);

/// A dataset's strings as an array of `shape`, in C order. Those beyond the dataset's extent are empty.
std::vector<std::string> read_strings(hid_t dataset, const Shape& shape);

/// Throws unless a dataset that exists can take the rows.
void check_takes(hid_t dataset, const StringRows& rows);
/// Makes the dataset longer if need be.
void write_strings(hid_t dataset, const StringRows& rows);

}  // namespace slabio::detail
