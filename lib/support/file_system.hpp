#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "support/posix_file.hpp"

namespace slabio::detail {

/// What slabio knows of a file system.
enum class FileSystem {
    memory,       ///< tmpfs or ramfs
    local_disk,   ///< ext4 or XFS, on which writes through the page cache and past it can be mixed
    other_local,  ///< any other that only one machine mounts
    lustre,
    gpfs,
    nfs,
    smb,
    unknown,
};

constexpr bool is_local(FileSystem system) {
    return system <= FileSystem::other_local;
}

/// Whether each reader sees at once what any writer wrote, on any node.
constexpr bool is_known_to_be_coherent(FileSystem system) {
    return system <= FileSystem::gpfs;
}

/// As this process sees it.
FileSystem file_system_of(const std::filesystem::path& path);
/// As `mount` lists it, such as "ext4" or "fuse.glusterfs".
std::string file_system_name(const std::filesystem::path& path);

/// Has this node ask the server what a name stands for. It may remember for seconds that there was no such
/// file, or the one before.
void look_up_anew(const std::filesystem::path& path);

/// Tells a file from those that have had its name before.
struct FileIdentity {
    std::uint64_t inode = 0;
    std::uint64_t folders_inode = 0;  ///< if that differs between nodes, each has numbers of its own
};

FileIdentity file_identity_of(const PosixFile& file);
/// Gets a hold on the file that another process has just made or opened, perhaps on another node.
PosixFile hold_same_file(const std::filesystem::path& path, FileIdentity identity);

}  // namespace slabio::detail
