#pragma once

#include <mpi.h>

#include <filesystem>

#include "comm/info.hpp"

namespace slabio::detail {

/// Comes before each opening of a file through MPI-IO, by slabio or by a library. It clears away what a
/// killed job has left in the way, and holds the user's hints, with those that correctness needs laid over
/// them.
class MpiOpening {
public:
    MpiOpening(const std::filesystem::path& path, Hints hints);

    [[nodiscard]] MPI_Info info() const { return info_.handle(); }

private:
    MpiInfo info_;
};

}  // namespace slabio::detail
