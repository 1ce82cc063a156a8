#pragma once

#include <cstddef>

#include "support/file_system.hpp"

namespace slabio::detail {

/// The stripes of a file on a shared file system, as MPI or the file system tells them; 0 if neither does.
std::size_t stripe_bytes_of(const PosixFile& file);

}  // namespace slabio::detail
