#pragma once

#include <string>

#include "formats/contents.hpp"
#include "formats/hdf5/handle.hpp"

namespace slabio::detail {

/// "compound", "float16" and the like.
std::string type_in_words(hid_t type);

/// Adds the links, datasets and named types that are neither in the schema nor strings. NetCDF-C passes
/// over some of them in silence.
void describe_others(hid_t file, Contents& contents);

}  // namespace slabio::detail
