#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <utility>

#include "support/bytes.hpp"

namespace slabio::detail {

/// A file descriptor whose every failure throws, naming the path.
class PosixFile {
public:
    enum class Access {
        read,
        write,
        write_or_create,
        hold,  ///< only for `reopened` and the paths; no server hears of it
    };

    PosixFile(std::filesystem::path path, Access access);
    /// One that slabio keeps beside a user's. A symbolic link there is refused, and a new one is private.
    static PosixFile side_file(const std::filesystem::path& path, Access access);
    /// Nothing if the name is taken.
    static std::optional<PosixFile> create_new(const std::filesystem::path& path);
    /// An empty file that is on no disk, and lasts as long as the result. This process can open its path.
    static PosixFile in_memory();
    /// An empty file in the folder where `other` is now. It goes with its process.
    static PosixFile nameless_beside(const PosixFile& other);
    /// The same, beside a path.
    static PosixFile nameless_beside(const std::filesystem::path& other);
    /// Another descriptor of this file, which bypasses the page cache (O_DIRECT). Nothing if the file
    /// system cannot.
    [[nodiscard]] std::optional<PosixFile> uncached(Access access = Access::write) const;
    /// Another descriptor of this file.
    [[nodiscard]] PosixFile reopened(Access access) const;
    ~PosixFile();
    PosixFile(PosixFile&& other) noexcept;
    PosixFile(const PosixFile&) = delete;
    PosixFile& operator=(const PosixFile&) = delete;
    PosixFile& operator=(PosixFile&&) = delete;

    /// As it was opened.
    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// For a file that is being renamed.
    void set_path(std::filesystem::path path) { path_ = std::move(path); }
    /// One by which this process can open it, wherever it has been moved.
    [[nodiscard]] std::filesystem::path path_by_descriptor() const;
    /// Where it is now.
    [[nodiscard]] std::filesystem::path present_path() const;
    [[nodiscard]] bool is_at(const std::filesystem::path& path) const;
    [[nodiscard]] int descriptor() const { return descriptor_; }
    [[nodiscard]] std::size_t size() const;
    /// The same as the server has it, whatever this node remembers.
    [[nodiscard]] std::size_t size_at_server() const;
    /// Its size, and when it was last written, in nanoseconds.
    [[nodiscard]] std::pair<std::size_t, std::uint64_t> size_and_time() const;
    /// Sets that time. Only the file's owner may, and a failure is ignored.
    void set_time(std::chrono::nanoseconds since_1970) const;
    /// The bytes that take no room on the disk yet, and the room that is left there, not counting a user's
    /// or a group's quota.
    [[nodiscard]] std::size_t hole_bytes() const;
    [[nodiscard]] std::size_t free_bytes() const;
    /// Whether a quota rules out so many more bytes. It reserves them for a moment, in a file of its own.
    [[nodiscard]] bool would_exceed_quota(std::size_t bytes) const;
    /// Fewer than `size` bytes only at the end of the file.
    [[nodiscard]] Bytes read(std::size_t offset, std::size_t size) const;
    /// The same into `bytes`. Returns how many there were.
    [[nodiscard]] std::size_t read(std::size_t offset, std::span<std::byte> bytes) const;
    /// The same, with zeros beyond the end.
    void read_or_zeros(std::size_t offset, std::span<std::byte> bytes) const;
    /// All from `offset` on, for as long as this object lasts.
    [[nodiscard]] Extract from(std::size_t offset) const;
    /// The begin and end of the next stretch from `offset` on that is not a hole.
    [[nodiscard]] std::optional<std::pair<std::size_t, std::size_t>> next_data(std::size_t offset) const;

    void write(std::size_t offset, ByteSpan bytes);
    /// The disk is set to work on each part while the next is made.
    void write(std::size_t offset, const Stream& stream);
    void resize(std::size_t size);
    /// Of a file in memory: resizes it, and has all writes beyond that fail.
    void fix_size(std::size_t size);
    /// Gives these bytes their room on the disk, where the file system can. Throws if there is none.
    void reserve(std::size_t offset, std::size_t size);
    /// Makes durable what was written through this descriptor. Some network file systems flush no other.
    void sync();
    /// Asks the system to start writing what `sync` would wait for.
    void start_writeback() const;

    /// Drops what this node has cached of the file, so that reads give what other nodes have synced.
    void refresh() const;
    /// For a file of up to this size, that may take a listing of its folder.
    static constexpr std::size_t small_file_bytes = std::size_t{64} << 10U;
    /// Has this descriptor's reads and writes pass the page cache by, if the file system allows that at any
    /// offset, as those on a network do. NFS, for one, writes a cached page back whole, with its stale parts.
    void bypass_cache() const;
    /// The size of write that the file system likes best.
    [[nodiscard]] std::size_t block_bytes() const;

    enum class Lock { none, shared, exclusive };
    /// With `flock`. False if another descriptor's lock is in the way. True also where the file system has no
    /// locks.
    [[nodiscard]] bool try_lock(Lock lock) const;
    /// Raises or lowers a flag that other descriptors of the file can see, until this one is closed. A flag
    /// is a read lock on the byte of that number, so it takes no room on the disk. It never waits, and does
    /// nothing where the file system has no locks.
    void set_flag(std::uint64_t number, bool is_raised) const;
    /// Whether another descriptor has raised it.
    [[nodiscard]] bool sees_flag(std::uint64_t number) const;
    /// The same, by taking a write lock on the byte for a moment. Over NFS 3, Linux may not tell of a lock
    /// when it is only asked.
    [[nodiscard]] bool runs_into_flag(std::uint64_t number) const;
    /// Whether these bytes are in the page cache, by their middle one. Linux says yes of a file that this
    /// user may not write.
    [[nodiscard]] bool is_cached(std::size_t offset, std::size_t size) const;
    /// Asks the system to start reading these bytes into its cache.
    void read_ahead(std::size_t offset, std::size_t size) const;
    /// The same, but it waits, and asks for huge pages, which a disk fills in half the time.
    void load_into_cache(std::size_t offset, std::size_t size) const;
    /// Has the system read no more than it is asked for.
    void stop_reading_ahead() const;
    /// False once the path was removed or replaced.
    [[nodiscard]] bool is_at_its_path() const { return is_at(path_); }
    /// Whether it has lost its name, and not just got another. It asks the server.
    [[nodiscard]] bool is_removed() const;
    /// Lets no one at it who cannot get at `other`, where the file system has permissions.
    void take_permissions_of(const PosixFile& other) const;
    /// Removes its name, wherever it has been moved, and never another file's. A failure is ignored.
    void remove() const;

private:
    PosixFile(std::filesystem::path path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

    [[noreturn]] void failed(std::string_view action) const;

    std::filesystem::path path_;
    int descriptor_;
};

/// Throws unless this process can open the few more files that a reader or a writer needs. The libraries
/// report a lack of descriptors as some other fault, or abort.
void check_descriptors_are_left();

/// Runs a format library's `write`, and throws if the file system failed under it. The libraries report that
/// with a bare code or, as PnetCDF does on Open MPI, as success; `errno` still has the cause.
void watch_for_disk_faults(const std::function<void()>& write);

}  // namespace slabio::detail
