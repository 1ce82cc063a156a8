#include "support/file_system.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <chrono>
#include <memory>
#include <thread>

#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// 0 if there is none.
std::uint64_t inode_at(const std::filesystem::path& path) {
    struct stat status {};
    return ::stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

}  // namespace

FileSystem file_system_of(const std::filesystem::path& path) {
    constexpr std::uint32_t lustre = 0x0BD00BD0;
    constexpr std::uint32_t gpfs = 0x47504653;
    constexpr std::uint32_t cifs = 0xFF534D42;
    constexpr std::uint32_t smb2 = 0xFE534D42;
    constexpr std::uint32_t zfs = 0x2FC12FC1;
    struct statfs system {};
    switch (::statfs(path.c_str(), &system) == 0 ? static_cast<std::uint32_t>(system.f_type) : 0) {
        case TMPFS_MAGIC:
        case RAMFS_MAGIC:
            return FileSystem::memory;
        case EXT4_SUPER_MAGIC:
        case XFS_SUPER_MAGIC:
            return FileSystem::local_disk;
        case BTRFS_SUPER_MAGIC:
        case F2FS_SUPER_MAGIC:
        case OVERLAYFS_SUPER_MAGIC:
        case zfs:
            return FileSystem::other_local;
        case lustre:
            return FileSystem::lustre;
        case gpfs:
            return FileSystem::gpfs;
        case NFS_SUPER_MAGIC:
            return FileSystem::nfs;
        case cifs:
        case smb2:
            return FileSystem::smb;
        default:
            return FileSystem::unknown;
    }
}

std::string file_system_name(const std::filesystem::path& path) {
    const std::unique_ptr<FILE, int (*)(FILE*)> table(::setmntent("/proc/self/mounts", "r"), ::endmntent);
    std::string name = "an unlisted file system";
    std::size_t longest = 0;
    for (const mntent* mount = nullptr; table && (mount = ::getmntent(table.get())) != nullptr;) {
        const std::string folder = std::filesystem::path(mount->mnt_dir) / "";
        if (folder.size() >= longest && (path / "").native().starts_with(folder)) {
            longest = folder.size();
            name = mount->mnt_type;
        }
    }
    return name;
}

void look_up_anew(const std::filesystem::path& path) {
    // NFS believes that a name is absent until it learns that the folder has changed.
    struct statx folder {};
    ::statx(AT_FDCWD, path.parent_path().c_str(), AT_STATX_FORCE_SYNC, STATX_MTIME, &folder);
    // Otherwise the kernel trusts no cached answer for a name that is to be created. This creates none, since
    // a folder cannot be linked.
    [[maybe_unused]] const int refused = ::link(path.parent_path().c_str(), path.c_str());
}

FileIdentity file_identity_of(const PosixFile& file) {
    return {inode_at(file.path_by_descriptor()), inode_at(file.path().parent_path())};
}

PosixFile hold_same_file(const std::filesystem::path& path, FileIdentity identity) {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 15s;
    const bool may_lag = !is_local(file_system_of(path.parent_path()));
    for (bool is_last_try = !may_lag;; is_last_try = std::chrono::steady_clock::now() > deadline) {
        if (is_last_try || inode_at(path) != 0) {
            PosixFile file = PosixFile::side_file(path, PosixFile::Access::hold);
            const FileIdentity found = file_identity_of(file);
            if (found.inode == identity.inode || found.folders_inode != identity.folders_inode) {
                return file;
            }
        }
        if (is_last_try) {
            fail(ErrorCode::io, "{} is not the file that rank 0 has opened", path.string());
        }
        look_up_anew(path);
        if (inode_at(path) != identity.inode) {
            std::this_thread::sleep_for(50ms);
        }
    }
}

}  // namespace slabio::detail
