#pragma once

// Each probe is collective, tries one thing between rank 0 and the ranks of the other nodes, and gives all
// ranks the same answer. It makes a new file at `path`. A failure of the file system throws on all ranks.

#include <filesystem>

#include "comm/communicator.hpp"

namespace slabio::cli {

struct Peers {
    const detail::Communicator& comm;
    /// One rank of each node but rank 0's is. If there is only that node, its last rank is.
    bool is_peer;
    int last;  ///< of the peers; 0 if there is none
};

/// When a node sees what another has written over bytes that it has read before.
enum class Visibility { at_once, after_sync, after_reopening, never };

/// If it `bypasses_caches`, it does so as a writer does on a file system that is not coherent.
Visibility probe_visibility(const Peers& peers, const std::filesystem::path& path, bool bypasses_caches);
/// Whether the writes of two nodes to different bytes of one page both last, when made as a writer makes
/// them.
bool probe_shared_pages(const Peers& peers, const std::filesystem::path& path);
/// The median time, on rank 0, of a small write and its sync.
double probe_sync_seconds(const Peers& peers, const std::filesystem::path& path);
/// Whether the kernel's lock of one node keeps the others out.
bool probe_flock(const Peers& peers, const std::filesystem::path& path);
/// Whether just one of the ranks that create a file at once succeeds.
bool probe_exclusive_creation(const Peers& peers, const std::filesystem::path& path);

}  // namespace slabio::cli
