#pragma once

// Bytes to and from known offsets of a file. Nothing in this folder knows a format, a variable or a record: a
// `ByteTransport` makes the system's or MPI's calls, and `IoThreads` makes them beside the program.

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>

#include <slabio/error.hpp>
#include <slabio/settings.hpp>

#include "geometry/boxes.hpp"
#include "support/file_system.hpp"
#include "support/posix_file.hpp"

namespace slabio::detail {

/// What `write.transport = "auto"` means.
Transport choose_transport(const WriteSettings& settings, FileSystem system, bool has_driver_prefix);

/// One rank's way to a file. Unless it calls MPI, several threads may use it at once. Every failure throws.
class ByteTransport {
public:
    ByteTransport() = default;
    virtual ~ByteTransport() = default;
    ByteTransport(const ByteTransport&) = delete;
    ByteTransport& operator=(const ByteTransport&) = delete;

    /// Gives zeros beyond the end of the file.
    virtual void read(std::size_t offset, std::span<std::byte> bytes) = 0;
    virtual void write(std::size_t offset, ByteSpan bytes) = 0;
    /// A write at `offset` follows, and all of these `bytes` are likely to. All such calls together
    /// take about so much room ahead as is `allowed`.
    virtual void expect(std::size_t /*offset*/, Run /*bytes*/, std::size_t /*allowed*/) {}
    /// Until this or a sync, the file may lack the ends of some writes.
    virtual void settle() {}
    /// Makes the finished writes durable, through the descriptors that made them. False if there were none.
    /// It waits for another thread's sync, which may be the one that has these writes. Once one has failed,
    /// all fail, since the system tells only once that it has dropped writes.
    bool sync();

    std::function<void(std::string_view message)> on_failed_sync = [](std::string_view) {};

private:
    virtual bool sync_writes() = 0;

    std::mutex sync_mutex_;
    std::optional<Error> failed_sync_;
};

/// Writes through the page cache.
class PosixTransport final : public ByteTransport {
public:
    PosixTransport(std::shared_ptr<PosixFile> file, bool is_local);

    void read(std::size_t offset, std::span<std::byte> bytes) override {
        file_->read_or_zeros(offset, bytes);
    }
    void write(std::size_t offset, ByteSpan bytes) override;

    /// After a write straight to the file.
    void note_unsynced() { is_unsynced_ = true; }
    /// For one of a file's writers: makes it longer than `end`. No other may be writing beyond that.
    ///
    /// Nobody ever writes the last byte. So if another program cuts the file, as HDF5 does whenever it closes
    /// one that it may write to, no later write gives the file back its size.
    /// Returns whether that has changed its size. On a network the file also gets spare room, since a change
    /// of size there flushes this node's writes and waits for other nodes' locks.
    bool extend(std::size_t end);
    /// Cuts the spare room off. No rank may be writing.
    void trim();
    void reserve(std::size_t offset, std::size_t bytes);
    /// Throws if the file no longer has the size that `extend` gave it.
    void confirm_size();
    [[nodiscard]] PosixFile& file() const { return *file_; }

private:
    bool sync_writes() override;
    void resize(std::size_t size);
    void change_size(const std::function<void()>& change);

    std::shared_ptr<PosixFile> file_;
    bool is_local_;
    std::atomic<bool> is_unsynced_ = false;
    std::atomic<std::size_t> bytes_since_writeback_ = 0;
    std::recursive_mutex size_mutex_;
    std::atomic<std::size_t> needed_ = 0;  ///< the size without spare room; 0 before the first `extend`
    std::size_t first_needed_ = 0;
    std::size_t size_ = 0;
    std::optional<Error> failed_resize_;
};

/// Writes whole pages straight from their memory (O_DIRECT), which takes a tenth of the processor's time.
/// What is short, or does not lie in its memory's pages as it does in the file's, goes through the page
/// cache.
///
/// On a local file system, writes run side by side only while none needs new room or goes through the page
/// cache. So it reserves room ahead, and keeps the ends of writes until it is to `settle`.
class DirectTransport final : public ByteTransport {
public:
    /// `uncached` is another descriptor of the file that `cached` writes to. If it `is_local`, one sync
    /// serves both.
    DirectTransport(PosixFile uncached, PosixTransport& cached, std::size_t least_bytes, bool is_local)
        : file_(std::move(uncached)), cached_(cached), least_bytes_(least_bytes), is_local_(is_local) {}

    void read(std::size_t offset, std::span<std::byte> bytes) override { cached_.read(offset, bytes); }
    void write(std::size_t offset, ByteSpan bytes) override;
    void expect(std::size_t offset, Run bytes, std::size_t allowed) override;
    void settle() override;

private:
    bool sync_writes() override;
    [[nodiscard]] bool has_room(std::size_t begin, std::size_t end) const;

    PosixFile file_;
    PosixTransport& cached_;
    std::size_t least_bytes_;
    bool is_local_;
    std::atomic<bool> is_unsynced_ = false;
    std::mutex mutex_;  ///< for all that follows
    std::vector<std::pair<std::size_t, Bytes>> ends_;
    std::deque<Run> rooms_;  ///< the last that it has reserved ahead
    std::size_t reserved_ = 0;
};

/// Throws the error for a file that is no longer as its writer left it. `how` says what differs.
[[noreturn]] void fail_changed_by_another(std::string_view how);

/// The size of this machine's pages.
std::size_t system_page_bytes();

/// Throws unless the file system that `file` lies on has the transport.
void check_has_transport(Transport transport, const PosixFile& file);

}  // namespace slabio::detail
