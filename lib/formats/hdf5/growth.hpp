#pragma once

#include <cstddef>
#include <filesystem>

#include "formats/hdf5/handle.hpp"
#include "formats/libraries.hpp"

namespace slabio::detail {

// HDF5 flushes the indexes of new chunks, then the superblock with the file's new end, and only then
// lengthens the file. A kill in between would leave a file that is too short to open, or one that gives the
// new chunks' space out again. So the file is lengthened first, and a resume moves its end out to its length.

/// Sets up a file whose `variables` get new chunks.
void prepare_for_growth(hid_t access, std::size_t variables);

/// More than the chunks under a box of `count` can take in the file.
std::size_t space_for(hid_t dataset, const Lengths& count, const Alignment& alignment);

/// Collective. Lengthens the file by all ranks' `bytes`, and room for metadata. A flush cuts off what is
/// spare.
void lengthen(MPI_Comm comm, const std::filesystem::path& path, std::size_t bytes, std::size_t variables);

}  // namespace slabio::detail
