#include "support/disk.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <utility>
#include <vector>

namespace slabio::test {
namespace {

const DiskHook* current_hook = nullptr;
std::mutex hook_mutex;
thread_local bool is_in_hook = false;  // It may use files itself.

std::atomic<WriteCache*> write_cache = nullptr;

bool flush_cache(int descriptor) {
    WriteCache* cache = write_cache;
    return cache == nullptr || cache->flush(descriptor);
}

std::atomic<bool> is_stalled = false;
thread_local bool has_stalled_it = false;

const DiskHook* swap_hook(const DiskHook* hook) {
    const std::lock_guard lock(hook_mutex);
    return std::exchange(current_hook, hook);
}

std::string path_of(int descriptor) {
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
}

/// `describe` gives the call, and `call` makes it as the system does.
template <class Describe, class Call>
long hooked(Describe describe, Call call) {
    if (is_in_hook) {
        return call();
    }
    const int before = errno;
    if (!has_stalled_it) {
        is_stalled.wait(true);
    }
    std::unique_lock lock(hook_mutex);
    if (current_hook == nullptr) {
        lock.unlock();
        return call();
    }
    long result = 0;
    is_in_hook = true;
    const int error = (*current_hook)(describe(), [&] { return (result = call()) < 0 ? errno : 0; });
    is_in_hook = false;
    errno = error != 0 ? error : before;
    return error != 0 ? -1 : result;
}

template <class Call>
int hooked(DiskCall::Kind kind, int descriptor, off_t offset, Call call) {
    const auto describe = [&] {
        return DiskCall{kind, path_of(descriptor), static_cast<std::size_t>(offset), {}, {}, descriptor};
    };
    return flush_cache(descriptor) ? static_cast<int>(hooked(describe, call)) : -1;
}

}  // namespace

HookedDisk::HookedDisk(DiskHook hook) : hook_(std::move(hook)), outer_(swap_hook(&hook_)) {}

HookedDisk::~HookedDisk() {
    swap_hook(outer_);
}

void use_write_cache(WriteCache* cache) {
    write_cache = cache;
}

StalledDisk::StalledDisk() {
    has_stalled_it = true;
    is_stalled = true;
}

void StalledDisk::open() {
    is_stalled = false;
    is_stalled.notify_all();
}

}  // namespace slabio::test

using slabio::test::DiskCall;
using slabio::test::hooked;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" {

ssize_t pwrite(int descriptor, const void* bytes, std::size_t size, off_t offset) {
    if (slabio::test::WriteCache* cache = slabio::test::write_cache;
        cache != nullptr && cache->hold(descriptor, {static_cast<const std::byte*>(bytes), size},
                                        static_cast<std::size_t>(offset))) {
        return static_cast<ssize_t>(size);
    }
    const auto describe = [&] {
        return DiskCall{DiskCall::Kind::write,
                        slabio::test::path_of(descriptor),
                        static_cast<std::size_t>(offset),
                        {static_cast<const std::byte*>(bytes), size},
                        {},
                        descriptor};
    };
    return hooked(describe, [&] { return syscall(SYS_pwrite64, descriptor, bytes, size, offset); });
}

// Open MPI writes with this.
ssize_t pwritev(int descriptor, const iovec* parts, int count, off_t offset) {
    std::vector<std::byte> bytes;
    for (const iovec& part : std::span(parts, static_cast<std::size_t>(count))) {
        const auto* first = static_cast<const std::byte*>(part.iov_base);
        bytes.insert(bytes.end(), first, first + part.iov_len);
    }
    return pwrite(descriptor, bytes.data(), bytes.size(), offset);
}

int ftruncate(int descriptor, off_t size) noexcept {
    return hooked(DiskCall::Kind::resize, descriptor, size,
                  [&] { return syscall(SYS_ftruncate, descriptor, size); });
}

int fallocate(int descriptor, int mode, off_t offset, off_t size) {
    return hooked(DiskCall::Kind::reserve, descriptor, offset,
                  [&] { return syscall(SYS_fallocate, descriptor, mode, offset, size); });
}

int fdatasync(int descriptor) {
    return hooked(DiskCall::Kind::sync, descriptor, 0, [&] { return syscall(SYS_fdatasync, descriptor); });
}

int fsync(int descriptor) {
    return hooked(DiskCall::Kind::sync, descriptor, 0, [&] { return syscall(SYS_fsync, descriptor); });
}

int rename(const char* from, const char* to) noexcept {
    return static_cast<int>(hooked(
        [&] {
            return DiskCall{DiskCall::Kind::rename, from, 0, {}, to};
        },
        [&] { return renameat(AT_FDCWD, from, AT_FDCWD, to); }));
}

int remove(const char* path) noexcept {
    const auto call = [&] {
        const int status = unlinkat(AT_FDCWD, path, 0);
        return status != 0 && errno == EISDIR ? rmdir(path) : status;
    };
    return static_cast<int>(hooked([&] { return DiskCall{DiskCall::Kind::remove, path}; }, call));
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
