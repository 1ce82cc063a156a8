#pragma once

#include "interpose/definitions.hpp"
#include "interpose/netcdf/library.hpp"

namespace slabio::interpose::netcdf {

/// Throws a `Lack` for what `Definitions` cannot hold.
Definitions describe(int ncid);
/// Gives a file in define mode what it lacks of them. Throws a `Lack` if it numbers anything otherwise.
void define_in(int ncid, const Definitions& definitions);

}  // namespace slabio::interpose::netcdf
