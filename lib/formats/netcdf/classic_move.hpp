#pragma once

#include "formats/netcdf/placement.hpp"

namespace slabio::detail {

/// The header that `move_values` gives a file, but with no steps. Throws if the format cannot hold it.
Bytes moved_header(const FileImage& from, const Blueprint& additions);

}  // namespace slabio::detail
