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

void chunks(const Shape& shape, Type type, const ChunkHints& hints, bool json);

}  // namespace slabio::cli
