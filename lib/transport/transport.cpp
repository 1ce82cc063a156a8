#include "transport/transport.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "support/arithmetic.hpp"
#include "support/fail.hpp"
#include "support/status.hpp"

namespace slabio::detail {
namespace {

/// The disk is set to work after this much, so that it runs beside the program and not only inside syncs.
constexpr std::size_t writeback_bytes = mebibyte;

/// A killed run's spare room can stay in the file as a hole, so it is no larger than what the run has
/// `added`. It ends at the next boundary of MooseFS's chunks, where a change of size needs no lock.
std::size_t with_spare_room(std::size_t needed, std::size_t added) {
    rlimit limit{};
    ::getrlimit(RLIMIT_FSIZE, &limit);
    return std::max(needed,
                    std::min<std::size_t>({needed + added, round_up(needed, 64 * mebibyte), limit.rlim_cur}));
}

}  // namespace

Transport choose_transport(const WriteSettings& settings, FileSystem system, bool has_driver_prefix) {
    if (settings.transport != Transport::automatic) {
        return settings.transport;
    }
    if (has_driver_prefix || settings.route == Route::collective) {
        return Transport::mpiio;
    }
    return system == FileSystem::local_disk ? Transport::direct : Transport::posix;
}

bool ByteTransport::sync() {
    const std::lock_guard lock(sync_mutex_);
    if (failed_sync_) {
        throw Error(*failed_sync_);
    }
    try {
        return sync_writes();
    } catch (const Error& error) {
        on_failed_sync(failed_sync_.emplace(error).what());
        throw;
    }
}

PosixTransport::PosixTransport(std::shared_ptr<PosixFile> file, bool is_local)
    : file_(std::move(file)), is_local_(is_local) {
    file_->stop_reading_ahead();
}

void PosixTransport::write(std::size_t offset, ByteSpan bytes) {
    if (needed_ > 0) {
        extend(offset + bytes.size());  // HDF5 fills new chunks as it gives them room.
    }
    file_->write(offset, bytes);
    is_unsynced_ = true;
    if ((bytes_since_writeback_ += bytes.size()) >= writeback_bytes) {
        bytes_since_writeback_ = 0;
        file_->start_writeback();
    }
}

bool PosixTransport::sync_writes() {
    if (!is_unsynced_.exchange(false)) {
        return false;
    }
    file_->sync();
    if (const std::lock_guard lock(size_mutex_); failed_resize_) {
        throw Error(*failed_resize_);
    }
    return true;
}

// A network's client sends the writes that it holds before it changes the size, and may report their loss
// there, and not in the next sync.
void PosixTransport::change_size(const std::function<void()>& change) {
    const std::lock_guard lock(size_mutex_);
    try {
        change();
    } catch (const Error& error) {
        failed_resize_ = is_local_ ? std::nullopt : std::optional(error);
        throw;
    }
}

void PosixTransport::reserve(std::size_t offset, std::size_t bytes) {
    change_size([&] { file_->reserve(offset, bytes); });
}

bool PosixTransport::extend(std::size_t end) {
    if (needed_ > end) {
        return false;
    }
    const std::lock_guard lock(size_mutex_);
    if (needed_ == 0) {
        size_ = file_->size();
        first_needed_ = std::max(size_, end + 1);
    }
    const bool grows = size_ <= end;
    if (grows) {
        resize(is_local_ ? end + 1 : with_spare_room(end + 1, end + 1 - first_needed_));
    }
    needed_ = std::max({needed_.load(), first_needed_, end + 1});
    return grows;
}

void PosixTransport::trim() {
    if (const std::lock_guard lock(size_mutex_); size_ > needed_) {
        resize(needed_);
    }
}

void PosixTransport::resize(std::size_t size) {
    confirm_size();
    change_size([&] { file_->resize(size); });
    is_unsynced_ = true;
    size_ = size;
}

void PosixTransport::confirm_size() {
    const std::lock_guard lock(size_mutex_);
    if (needed_ == 0 || file_->size_at_server() == size_) {
        return;
    }
    file_->refresh();  // Some clients have a cache behind the kernel's.
    if (const std::size_t size = file_->size_at_server(); size != size_) {
        fail_changed_by_another(fmt::format("it has {} bytes, and should have {}", size, size_));
    }
}

void fail_changed_by_another(std::string_view how) {
    fail(ErrorCode::io,
         "another program has changed the file while it was being written: {}. Values may be lost, so the "
         "file stays unfinished",
         how);
}

std::size_t system_page_bytes() {
    static const auto bytes = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    return bytes;
}

void DirectTransport::write(std::size_t offset, ByteSpan bytes) {
    const std::size_t page = system_page_bytes();
    const std::size_t head = std::min(bytes.size(), round_up(offset, page) - offset);
    const std::size_t body = (bytes.size() - head) / page * page;
    if (body < least_bytes_ || (reinterpret_cast<std::uintptr_t>(bytes.data()) + head) % page != 0) {
        cached_.write(offset, bytes);
        return;
    }
    if (std::unique_lock lock(mutex_); is_local_ && !has_room(offset + head, offset + head + body)) {
        lock.unlock();
        file_.reserve(offset + head, body);
    }
    file_.write(offset + head, bytes.subspan(head, body));
    if (is_local_) {
        cached_.note_unsynced();
    } else {
        is_unsynced_ = true;
    }
    const std::lock_guard lock(mutex_);
    for (const ByteSpan end : {bytes.first(head), bytes.subspan(head + body)}) {
        if (!end.empty()) {
            ends_.emplace_back(offset + static_cast<std::size_t>(end.data() - bytes.data()),
                               Bytes(end.begin(), end.end()));
        }
    }
}

void DirectTransport::settle() {
    const std::lock_guard lock(mutex_);
    for (const auto& [offset, bytes] : ends_) {
        cached_.write(offset, bytes);
    }
    ends_.clear();
}

bool DirectTransport::has_room(std::size_t begin, std::size_t end) const {
    return std::ranges::any_of(
        rooms_, [&](const Run& room) { return room.start <= begin && end <= room.start + room.length; });
}

void DirectTransport::expect(std::size_t offset, Run bytes, std::size_t allowed) {
    constexpr std::size_t longest_write = 4 * mebibyte;
    constexpr std::size_t most_ahead = 64 * mebibyte;
    constexpr std::size_t most_rooms = 256;
    const std::lock_guard lock(mutex_);
    const std::size_t end = bytes.start + bytes.length;
    if (!is_local_ || allowed < reserved_ + longest_write ||
        has_room(offset, std::min(offset + longest_write, end))) {
        return;
    }
    const std::size_t window = std::clamp(std::bit_floor(allowed - reserved_), longest_write, most_ahead);
    const std::size_t begin = std::max(bytes.start, offset / window * window);
    const Run room{begin, std::min(end, round_up(offset + 1, window) + longest_write) - begin};
    reserved_ += room.length;
    try_to([&] {  // The write itself tells if the disk is full.
        file_.reserve(room.start, room.length);
        rooms_.push_front(room);
        rooms_.resize(std::min(rooms_.size(), most_rooms));
    });
}

bool DirectTransport::sync_writes() {
    settle();
    const bool had_cached = cached_.sync();
    if (!is_unsynced_.exchange(false)) {
        return had_cached;
    }
    file_.sync();
    return true;
}

void check_has_transport(Transport transport, const PosixFile& file) {
    if (transport == Transport::direct && !file.uncached()) {
        fail(ErrorCode::settings,
             R"(write.transport is "direct", but this file system has no O_DIRECT; use "auto" or "posix")");
    }
}

}  // namespace slabio::detail
