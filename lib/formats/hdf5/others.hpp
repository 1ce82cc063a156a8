#pragma once

#include <string>

#include "formats/contents.hpp"
#include "formats/hdf5/handle.hpp"

namespace slabio::detail {

/// Adds the links, datasets and named types that are neither in the schema nor strings. NetCDF-C passes
/// over some of them in silence.
void describe_others(hid_t file, Contents& contents);

}  // namespace slabio::detail
