// Numbers are converted as by a cast in C. They are not rounded, and not packed.
#pragma once

#include <cstddef>

#include <slabio/types.hpp>

namespace slabio::interpose {

/// Returns false if a number is beyond the range of its new type, or is not finite. NetCDF and PnetCDF differ
/// there, and `to` is then to be converted anew.
bool convert_ordinary(const void* from, Type from_type, void* to, Type to_type, std::size_t count);

/// As PnetCDF: a number beyond the range becomes `fill`, and false is returned.
bool convert_or_fill(const void* from, Type from_type, void* to, Type to_type, std::size_t count,
                     const void* fill, bool is_to_file);

}  // namespace slabio::interpose
