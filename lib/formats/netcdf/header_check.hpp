#pragma once

#include "formats/file_image.hpp"

namespace slabio::detail {

/// Throws unless a classic file's header is well-formed. It has no checksum, and PnetCDF believes every
/// count in it: a damaged one takes gigabytes, or crashes the program. Returns its size.
std::size_t check_classic_header(const FileImage& file);

}  // namespace slabio::detail
