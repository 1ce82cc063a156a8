#pragma once

#include <mpi.h>

#include <string>

#include <slabio/chunking.hpp>

namespace slabio::cli {

// Those with a communicator are collective, and only rank 0 prints. A failure throws on every rank.

void info(MPI_Comm comm, const std::string& file, bool json);

struct CopyOptions {
    std::string input;
    std::string output;
    std::string config;
    bool skip_unreadable = false;
    bool progress = false;
};
void copy(MPI_Comm parent, const CopyOptions& options);

/// Also throws if a cell is missing or wrong, once it has named them all.
void verify(MPI_Comm comm, const std::string& file, bool json, bool progress);

void chunks(const Shape& shape, Type type, const ChunkHints& hints, bool json);

}  // namespace slabio::cli
