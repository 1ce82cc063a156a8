#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace slabio::test {

/// A call that changes a file or a folder, or makes changes durable.
struct DiskCall {
    enum class Kind : std::uint8_t { write, resize, reserve, sync, rename, remove };

    Kind kind;
    std::string path;
    std::size_t offset = 0;  ///< for `resize`: the new size
    std::span<const std::byte> bytes{};
    std::string new_path{};
    int descriptor = -1;
};

/// Makes the call, and returns 0 or its `errno`.
using MakeCall = std::function<int()>;
/// Stands in for a call: it may make it, and returns 0 or the `errno` that the caller is to see.
using DiskHook = std::function<int(const DiskCall&, const MakeCall&)>;

/// While it lives, this process's calls pass through `hook`, whichever library makes them: a program that is
/// linked with disk.cpp defines those functions over the C library's. It gets one thread's call at a time.
class HookedDisk {
public:
    explicit HookedDisk(DiskHook hook);
    ~HookedDisk();
    HookedDisk(const HookedDisk&) = delete;
    HookedDisk& operator=(const HookedDisk&) = delete;

private:
    DiskHook hook_;
    const DiskHook* outer_;
};

/// Stands between the program and the hook, as a client's cache does. Each function may make calls of its
/// own.
class WriteCache {
public:
    WriteCache() = default;
    virtual ~WriteCache() = default;
    WriteCache(const WriteCache&) = delete;
    WriteCache& operator=(const WriteCache&) = delete;

    /// False if the write is to be made now.
    virtual bool hold(int descriptor, std::span<const std::byte> bytes, std::size_t offset) = 0;
    /// Before a sync or a change of size. False if that fails, with `errno`.
    virtual bool flush(int descriptor) = 0;
};

/// Null for none.
void use_write_cache(WriteCache* cache);

/// While it lives, the writes and syncs of all threads but the one that made it wait until it is opened, as
/// on a disk that has stalled.
class StalledDisk {
public:
    StalledDisk();
    ~StalledDisk() { open(); }
    StalledDisk(const StalledDisk&) = delete;
    StalledDisk& operator=(const StalledDisk&) = delete;

    static void open();
};

}  // namespace slabio::test
