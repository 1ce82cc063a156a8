#pragma once

#include <mpi.h>

#include <filesystem>
#include <vector>

#include "journal/record.hpp"

namespace slabio::detail {

/// Collective. Reads the cells of all records that have a checksum, shared among the ranks as in `verify`.
/// Gives rank 0 the records whose values differ, or cannot be read.
std::vector<Record> failing_records(MPI_Comm comm, const std::filesystem::path& path);

}  // namespace slabio::detail
