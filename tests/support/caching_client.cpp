#include "support/caching_client.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdarg>
#include <filesystem>

namespace slabio::test {
namespace {

constexpr std::size_t cached_block_bytes = 65536;

std::atomic<CachingClient*> current_client = nullptr;
thread_local bool is_flushing = false;

struct stat status_of(int descriptor) {
    struct stat status {};
    fstat(descriptor, &status);
    return status;
}

std::size_t inode_at(const std::string& path) {
    struct stat status {};
    stat(path.c_str(), &status);
    return status.st_ino;
}

bool is_direct(int descriptor) {
    return (fcntl(descriptor, F_GETFL) & O_DIRECT) != 0;
}

}  // namespace

CachingClient::CachingClient(std::string path) : path_(std::move(path)) {
    current_client = this;
    use_write_cache(this);
}

CachingClient::~CachingClient() {
    use_write_cache(nullptr);
    current_client = nullptr;
}

CachingClient::File* CachingClient::file_of(int descriptor) {
    const int before = errno;
    std::error_code ignored;
    const std::string path =
        std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
    errno = before;
    return path == path_ || path == path_ + ".slabio-journal" ? &files_[status_of(descriptor).st_ino]
                                                              : nullptr;
}

void CachingClient::fail_write_back() {
    const std::lock_guard lock(mutex_);
    files_[inode_at(path_)] = {};
    mkdir(error_path().c_str(), 0700);
}

bool CachingClient::takes_error(int descriptor) const {
    const int before = errno;
    const bool takes = access(error_path().c_str(), F_OK) == 0 &&
                       status_of(descriptor).st_ino == inode_at(path_) &&
                       (fcntl(descriptor, F_GETFL) & O_PATH) == 0 && rmdir(error_path().c_str()) == 0;
    errno = before;
    return takes;
}

bool CachingClient::hold(int descriptor, std::span<const std::byte> bytes, std::size_t offset) {
    if (is_flushing) {
        return false;
    }
    const std::lock_guard lock(mutex_);
    File* file = file_of(descriptor);
    if (file == nullptr) {
        return false;
    }
    detail::Patch write;
    write.put(offset, bytes);
    for (auto& [number, block] : file->blocks) {
        write.lay_over(number * cached_block_bytes, block);
    }
    for (auto& [other, held] : file->held) {
        held.erase(offset, bytes.size());
    }
    if (is_direct(descriptor)) {
        return false;
    }
    file->held[descriptor].merge(write);
    // Only ever longer, since another rank may be doing the same.
    if (const std::size_t end = offset + bytes.size(); std::cmp_less(status_of(descriptor).st_size, end)) {
        syscall(SYS_fallocate, descriptor, 0, end - 1, 1);
    }
    return true;
}

bool CachingClient::flush(int descriptor) {
    const std::lock_guard lock(mutex_);
    File* file = file_of(descriptor);
    const detail::Patch held = file != nullptr ? std::exchange(file->held[descriptor], {}) : detail::Patch();
    is_flushing = true;
    const bool succeeds = std::ranges::all_of(held.edits(), [&](auto& edit) {
        return pwrite(descriptor, edit.second.data(), edit.second.size(), static_cast<off_t>(edit.first)) >=
               0;
    });
    is_flushing = false;
    if (takes_error(descriptor)) {
        errno = EIO;
        return false;
    }
    return succeeds;
}

std::optional<std::size_t> CachingClient::read(int descriptor, std::span<std::byte> bytes,
                                               std::size_t offset) {
    if (is_flushing) {
        return std::nullopt;
    }
    const std::lock_guard lock(mutex_);
    File* file = file_of(descriptor);
    if (file == nullptr || is_direct(descriptor)) {
        return std::nullopt;
    }
    const auto size = static_cast<std::size_t>(status_of(descriptor).st_size);
    bytes = bytes.first(std::min(bytes.size(), size - std::min(size, offset)));
    for (std::size_t done = 0; done < bytes.size();) {
        const std::size_t start = (offset + done) % cached_block_bytes;
        const std::size_t begin = offset + done - start;
        const auto [entry, is_new] = file->blocks.try_emplace(begin / cached_block_bytes, cached_block_bytes);
        if (is_new) {
            syscall(SYS_pread64, descriptor, entry->second.data(), cached_block_bytes, begin);
            for (const auto& [other, held] : file->held) {
                held.lay_over(begin, entry->second);
            }
        }
        const std::size_t length = std::min(bytes.size() - done, cached_block_bytes - start);
        std::copy_n(&entry->second[start], length, &bytes[done]);
        done += length;
    }
    return bytes.size();
}

void CachingClient::note_opened(int descriptor) {
    const std::lock_guard lock(mutex_);
    if (File* file = file_of(descriptor)) {
        file->blocks.clear();
    }
}

void CachingClient::note_closed(int descriptor) {
    const std::lock_guard lock(mutex_);
    for (auto& [inode, file] : files_) {
        file.held.erase(descriptor);
    }
    static_cast<void>(takes_error(descriptor));
}

}  // namespace slabio::test

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,cert-dcl50-cpp): they are the C library's
extern "C" {

ssize_t pread(int descriptor, void* bytes, std::size_t size, off_t offset) {
    slabio::test::CachingClient* client = slabio::test::current_client;
    const auto got = client != nullptr ? client->read(descriptor, {static_cast<std::byte*>(bytes), size},
                                                      static_cast<std::size_t>(offset))
                                       : std::nullopt;
    return got ? static_cast<ssize_t>(*got) : syscall(SYS_pread64, descriptor, bytes, size, offset);
}

int open(const char* path, int flags, ...) {
    std::va_list rest;
    va_start(rest, flags);
    const mode_t mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    const auto descriptor = static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, mode));
    if (slabio::test::CachingClient* client = slabio::test::current_client;
        client != nullptr && descriptor >= 0 && (flags & O_PATH) == 0 && !slabio::test::is_flushing) {
        client->note_opened(descriptor);
    }
    return descriptor;
}

int close(int descriptor) {
    if (slabio::test::CachingClient* client = slabio::test::current_client;
        client != nullptr && !slabio::test::is_flushing) {
        client->note_closed(descriptor);
    }
    return static_cast<int>(syscall(SYS_close, descriptor));
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,cert-dcl50-cpp)
