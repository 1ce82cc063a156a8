#pragma once

#include "formats/contents.hpp"
#include "formats/hdf5/handle.hpp"

namespace slabio::detail {

/// What NetCDF-C would show of an HDF5 file. Throws if the file breaks NetCDF-4's conventions.
///
/// NetCDF-C itself cannot be asked. By its name it would lock the file and miss the journal's patches, and
/// from memory it needs as much address space as the file is long.
Contents describe_netcdf4(hid_t file, const Recorded& recorded);

}  // namespace slabio::detail
