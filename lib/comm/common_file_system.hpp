#pragma once

#include <filesystem>

#include "comm/nodes.hpp"
#include "support/file_system.hpp"

namespace slabio::detail {

/// What all ranks can rely on in a folder.
struct CommonFileSystem {
    /// `unknown` if the ranks see different kinds, as an NFS server and its clients do, or a local kind on
    /// several nodes, which then only covers the way in which they share it.
    FileSystem kind = FileSystem::unknown;
    /// Each rank sees at once what any other has written.
    bool is_coherent = false;
};

/// Collective. Rank 0's `folder` counts.
CommonFileSystem common_file_system(const Communicator& comm, const Nodes& nodes,
                                    const std::filesystem::path& folder);

}  // namespace slabio::detail
