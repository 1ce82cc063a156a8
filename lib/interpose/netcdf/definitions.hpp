#pragma once

#include "interpose/definitions.hpp"
#include "interpose/netcdf/library.hpp"

namespace slabio::interpose::netcdf {

/// Throws a `Lack` for what `Definitions` cannot hold.
Definitions describe(int ncid);
/// Gives a file in define mode what it lacks of them. Throws a `Lack` if it numbers anything otherwise.
void define_in(int ncid, const Definitions& definitions);
/// For a file that stock has opened for writing. Stock reads a variable's metadata at its first use, and when
/// a coordinate variable replaces a bare dimension, it relinks only the variables that it has read. The
/// others become unreadable, unless the new dataset happens to get the old one's address.
void load_variables(int group);

}  // namespace slabio::interpose::netcdf
