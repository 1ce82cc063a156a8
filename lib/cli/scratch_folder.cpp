#include "cli/scratch_folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string_view>

#include "support/fail.hpp"
#include "support/paths.hpp"

namespace slabio::cli {
namespace {

namespace fs = std::filesystem;

std::atomic<const char*> current_folder = nullptr;

/// Removes all that is in the folder `name` of `parent`, with calls that a signal handler may make.
// NOLINTNEXTLINE(misc-no-recursion): only into the folder that ADIOS2 writes in place of a file
void empty_folder(int parent, const char* name) {
    const int folder = ::openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    alignas(dirent64) std::array<char, 4096> entries{};
    for (long size = 0; (size = ::syscall(SYS_getdents64, folder, entries.data(), entries.size())) > 0;) {
        for (const char* place = entries.data(); place < entries.data() + size;) {
            const auto* entry = reinterpret_cast<const dirent64*>(place);
            const std::string_view own = entry->d_name;
            if (own != "." && own != ".." && ::unlinkat(folder, entry->d_name, 0) != 0) {
                empty_folder(folder, entry->d_name);
                ::unlinkat(folder, entry->d_name, AT_REMOVEDIR);
            }
            place += entry->d_reclen;
        }
    }
    ::close(folder);
}

}  // namespace

void remove_scratch_folder() {
    if (const char* path = current_folder) {
        empty_folder(AT_FDCWD, path);
        ::rmdir(path);
    }
}

ScratchFolder::ScratchFolder(const detail::Communicator& comm, const fs::path& directory,
                             const std::string& prefix) {
    try {
        comm.on_root([&] { make(directory, prefix); });
        const detail::ByteSpan own = detail::bytes_of(path_.native());
        const std::string shared = detail::text_of(comm.broadcast({own.begin(), own.end()}));
        if (!owns_) {
            path_ = shared;
            current_folder = path_.c_str();
        }
        comm.all_or_none([&] {
            if (std::error_code ignored; !fs::is_directory(path_, ignored)) {
                detail::fail(ErrorCode::io, "{} is not shared with rank 0", directory.string());
            }
        });
    } catch (const std::exception&) {
        remove();
        throw;
    }
}

void ScratchFolder::make(const fs::path& directory, const std::string& prefix) {
    std::string name = detail::real_path(directory) / (prefix + "-XXXXXX");
    if (::mkdtemp(name.data()) == nullptr) {
        const std::string cause = std::generic_category().message(errno);
        detail::fail(ErrorCode::io, "cannot write in the directory {}: {}", directory.string(), cause);
    }
    path_ = name;
    owns_ = true;
    current_folder = path_.c_str();
}

void ScratchFolder::remove() noexcept {
    if (owns_ || std::uncaught_exceptions() > 0) {
        remove_scratch_folder();
    }
    current_folder = nullptr;
    if (owns_ && ::access(path_.c_str(), F_OK) == 0) {
        static_cast<void>(std::fprintf(stderr, "slabio: could not remove %s\n", path_.c_str()));
    }
}

// Open MPI has a semaphore for each file name on a node, so two jobs had better not share one.
fs::path ScratchFolder::file() const {
    return path_ / path_.filename();
}

std::size_t ScratchFolder::free_bytes() const {
    std::error_code unknown;  // which counts as plenty
    return fs::space(path_, unknown).available;
}

bool ScratchFolder::has_stripes() const {
    constexpr long lustre = 0x0BD00BD0;
    constexpr long beegfs = 0x19830326;
    struct statfs system {};
    return ::statfs(path_.c_str(), &system) == 0 && (system.f_type == lustre || system.f_type == beegfs);
}

void ScratchFolder::clear() const {
    if (owns_) {
        empty_folder(AT_FDCWD, path_.c_str());
        detail::sync_directory_of(file());
    }
}

}  // namespace slabio::cli
