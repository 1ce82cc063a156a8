#include "support/posix_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "support/fail.hpp"
#include "support/status.hpp"

namespace slabio::detail {
namespace {

int open_flags(PosixFile::Access access) {
    if (access == PosixFile::Access::read) {
        return O_RDONLY | O_CLOEXEC;
    }
    if (access == PosixFile::Access::hold) {
        return O_PATH | O_CLOEXEC;
    }
    return O_RDWR | O_CLOEXEC | (access == PosixFile::Access::write_or_create ? O_CREAT : 0);
}

std::string descriptor_path(int descriptor) {
    return fmt::format("/proc/self/fd/{}", descriptor);
}

struct flock lock_on_byte(std::uint64_t number, short type) {
    struct flock lock {};
    lock.l_type = type;
    lock.l_whence = SEEK_SET;
    lock.l_start = static_cast<off_t>(number);
    lock.l_len = 1;
    return lock;
}

template <class Call>
auto uninterrupted(Call call) {
    auto result = call();
    while (result < 0 && errno == EINTR) {
        result = call();
    }
    return result;
}

}  // namespace

PosixFile::PosixFile(std::filesystem::path path, Access access)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), open_flags(access), 0666)) {
    if (descriptor_ < 0) {
        failed(access == Access::read ? "read" : "write");
    }
}

PosixFile PosixFile::side_file(const std::filesystem::path& path, Access access) {
    PosixFile file(path, ::open(path.c_str(), open_flags(access) | O_NOFOLLOW, 0600));
    if (file.descriptor_ < 0 && errno == ELOOP) {
        fail(ErrorCode::io, "{} is a symbolic link, which slabio does not follow there; remove it",
             path.string());
    }
    if (file.descriptor_ < 0) {
        file.failed(access == Access::read ? "read" : "write");
    }
    return file;
}

std::optional<PosixFile> PosixFile::create_new(const std::filesystem::path& path) {
    PosixFile file(path, ::open(path.c_str(), O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, 0666));
    if (file.descriptor_ < 0 && errno != EEXIST) {
        file.failed("write");
    }
    return file.descriptor_ < 0 ? std::nullopt : std::optional(std::move(file));
}

PosixFile PosixFile::in_memory() {
    const int descriptor = ::memfd_create("slabio", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (descriptor < 0) {
        fail(ErrorCode::io, "cannot make a file in memory: {}", std::generic_category().message(errno));
    }
    return {descriptor_path(descriptor), descriptor};
}

PosixFile PosixFile::nameless_beside(const PosixFile& other) {
    return nameless_beside(other.present_path());
}

PosixFile PosixFile::nameless_beside(const std::filesystem::path& other) {
    const std::filesystem::path folder = other.parent_path();
    std::string name = folder / ".slabio-scratch-XXXXXX";
    PosixFile file(other.string() + ".slabio-scratch", -1);
    file.descriptor_ = ::open(folder.c_str(), O_RDWR | O_CLOEXEC | O_TMPFILE, 0600);
    if (file.descriptor_ < 0) {  // This file system cannot, so it has a name for a moment.
        if ((file.descriptor_ = ::mkostemp(name.data(), O_CLOEXEC)) < 0) {
            file.failed("write");
        }
        std::filesystem::remove(name);
    }
    return file;
}

std::optional<PosixFile> PosixFile::uncached(Access access) const {
    PosixFile file(path_, ::open(path_by_descriptor().c_str(),
                                 (access == Access::read ? O_RDONLY : O_WRONLY) | O_CLOEXEC | O_DIRECT));
    if (file.descriptor_ < 0 && errno != EINVAL) {
        failed(access == Access::read ? "read" : "write");
    }
    return file.descriptor_ < 0 ? std::nullopt : std::optional(std::move(file));
}

PosixFile PosixFile::reopened(Access access) const {
    PosixFile file(path_, ::open(path_by_descriptor().c_str(), open_flags(access)));
    if (file.descriptor_ < 0) {
        failed(access == Access::read ? "read" : "write");
    }
    return file;
}

PosixFile::PosixFile(PosixFile&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

PosixFile::~PosixFile() {
    if (descriptor_ >= 0) {
        ::close(descriptor_);
    }
}

void PosixFile::failed(std::string_view action) const {
    const std::string cause = std::generic_category().message(errno);
    fail(ErrorCode::io, "cannot {} {}: {}", action, path_.string(), cause);
}

std::filesystem::path PosixFile::path_by_descriptor() const {
    return descriptor_path(descriptor_);
}

std::filesystem::path PosixFile::present_path() const {
    std::error_code ignored;
    return std::filesystem::read_symlink(path_by_descriptor(), ignored);
}

std::size_t PosixFile::size() const {
    return size_and_time().first;
}

std::size_t PosixFile::size_at_server() const {
    struct statx status {};
    if (::statx(descriptor_, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &status) != 0) {
        failed("examine");
    }
    return status.stx_size;
}

void PosixFile::set_time(std::chrono::nanoseconds since_1970) const {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(since_1970);
    const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {seconds.count(), (since_1970 - seconds).count()}}};
    ::futimens(descriptor_, times.data());
}

std::pair<std::size_t, std::uint64_t> PosixFile::size_and_time() const {
    struct stat status {};
    if (::fstat(descriptor_, &status) != 0) {
        failed("examine");
    }
    constexpr std::uint64_t nanoseconds = 1'000'000'000;
    return {static_cast<std::size_t>(status.st_size),
            static_cast<std::uint64_t>(status.st_mtim.tv_sec) * nanoseconds +
                static_cast<std::uint64_t>(status.st_mtim.tv_nsec)};
}

std::size_t PosixFile::hole_bytes() const {
    struct stat status {};
    if (::fstat(descriptor_, &status) != 0) {
        failed("examine");
    }
    return static_cast<std::size_t>(std::max<off_t>(0, status.st_size - status.st_blocks * S_BLKSIZE));
}

std::size_t PosixFile::free_bytes() const {
    struct statvfs system {};
    const bool tells = ::fstatvfs(descriptor_, &system) == 0 && system.f_blocks > 0;
    return tells ? system.f_bavail * system.f_frsize : SIZE_MAX;
}

bool PosixFile::would_exceed_quota(std::size_t bytes) const {
    bool exceeds = false;
    try_to([&] {
        const PosixFile trial = nameless_beside(*this);
        exceeds = ::fallocate(trial.descriptor_, 0, 0, static_cast<off_t>(bytes)) != 0 && errno == EDQUOT;
    });
    return exceeds;
}

Bytes PosixFile::read(std::size_t offset, std::size_t size) const {
    Bytes bytes(size);
    bytes.resize(read(offset, bytes));
    return bytes;
}

std::size_t PosixFile::read(std::size_t offset, std::span<std::byte> bytes) const {
    const std::size_t size = bytes.size();
    std::size_t done = 0;
    while (done < size) {
        const ssize_t got = uninterrupted([&] {
            return ::pread(descriptor_, &bytes[done], size - done, static_cast<off_t>(offset + done));
        });
        if (got < 0) {
            failed("read");
        }
        if (got == 0) {
            break;
        }
        done += static_cast<std::size_t>(got);
    }
    return done;
}

void PosixFile::read_or_zeros(std::size_t offset, std::span<std::byte> bytes) const {
    std::ranges::fill(bytes.subspan(read(offset, bytes)), std::byte{0});
}

Extract PosixFile::from(std::size_t offset) const {
    return {std::max(size(), offset) - offset, [this, offset](std::size_t start, std::span<std::byte> bytes) {
                read_or_zeros(offset + start, bytes);
            }};
}

std::optional<std::pair<std::size_t, std::size_t>> PosixFile::next_data(std::size_t offset) const {
    const std::size_t end = size();
    const off_t data = ::lseek(descriptor_, static_cast<off_t>(offset), SEEK_DATA);
    if (offset >= end || (data < 0 && errno == ENXIO)) {
        return std::nullopt;
    }
    const off_t hole = data < 0 ? data : ::lseek(descriptor_, data, SEEK_HOLE);
    if (hole < 0) {
        return std::pair(offset, end);  // The file system does not tell where its holes are.
    }
    return std::pair(static_cast<std::size_t>(data), static_cast<std::size_t>(hole));
}

void PosixFile::write(std::size_t offset, ByteSpan bytes) {
    while (!bytes.empty()) {
        const ssize_t done = uninterrupted(
            [&] { return ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)); });
        if (done <= 0) {
            failed("write");
        }
        offset += static_cast<std::size_t>(done);
        bytes = bytes.subspan(static_cast<std::size_t>(done));
    }
}

void PosixFile::write(std::size_t offset, const Stream& stream) {
    stream.pour([&](std::size_t start, ByteSpan bytes) {
        write(offset + start, bytes);
        start_writeback();
    });
}

void PosixFile::resize(std::size_t size) {
    if (uninterrupted([&] { return ::ftruncate(descriptor_, static_cast<off_t>(size)); }) != 0) {
        failed("resize");
    }
}

void PosixFile::fix_size(std::size_t size) {
    resize(size);
    if (::fcntl(descriptor_, F_ADD_SEALS, F_SEAL_GROW) != 0) {
        failed("limit");
    }
}

void PosixFile::reserve(std::size_t offset, std::size_t size) {
    const int status = uninterrupted([&] {
        return ::fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
                           static_cast<off_t>(size));
    });
    if (status != 0 && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO)) {
        failed(fmt::format("reserve {} bytes in", size));
    }
}

void PosixFile::sync() {
    if (uninterrupted([&] { return ::fdatasync(descriptor_); }) != 0) {
        failed("sync");
    }
}

void PosixFile::start_writeback() const {
#ifdef SYNC_FILE_RANGE_WRITE
    ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);  // Only advice: sync() reports the errors.
#endif
}

// Opening it is enough on NFS. A GlusterFS client also keeps, for a second, the file's size, which the answer
// to a read renews; and all of a small file, which only a listing of its folder does.
void PosixFile::refresh() const {
    const PosixFile other(path_, ::open(path_by_descriptor().c_str(), O_RDONLY | O_CLOEXEC));
    constexpr int fuse = 0x65735546;  // Older kernels' headers have no name for it.
    struct statfs system {};
    if (::fstatfs(descriptor_, &system) == 0 && system.f_type == fuse) {
        if (size() <= small_file_bytes) {
            std::error_code error;
            for (std::filesystem::directory_iterator entry(present_path().parent_path(), error), end;
                 entry != end;) {
                entry.increment(error);
            }
        }
        ::posix_fadvise(other.descriptor_, 0, 0, POSIX_FADV_DONTNEED);
        ::posix_fadvise(other.descriptor_, 0, 0, POSIX_FADV_RANDOM);
        std::byte first{};
        [[maybe_unused]] const ssize_t count = ::pread(other.descriptor_, &first, 1, 0);
    }
    struct statx status {};
    ::statx(descriptor_, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status);
    ::posix_fadvise(other.descriptor_, 0, 0, POSIX_FADV_DONTNEED);
}

void PosixFile::bypass_cache() const {
    const int flags = ::fcntl(descriptor_, F_GETFL);
    std::byte unaligned{};
    if (::fcntl(descriptor_, F_SETFL, flags | O_DIRECT) == 0 && ::pread(descriptor_, &unaligned, 1, 1) != 1) {
        ::fcntl(descriptor_, F_SETFL, flags);
    }
}

std::size_t PosixFile::block_bytes() const {
    struct stat status {};
    if (::fstat(descriptor_, &status) != 0) {
        failed("examine");
    }
    return static_cast<std::size_t>(status.st_blksize);
}

bool PosixFile::try_lock(Lock lock) const {
    const int operation = lock == Lock::none ? LOCK_UN : lock == Lock::shared ? LOCK_SH : LOCK_EX;
    return uninterrupted([&] { return ::flock(descriptor_, operation | LOCK_NB); }) == 0 ||
           errno != EWOULDBLOCK;
}

void PosixFile::set_flag(std::uint64_t number, bool is_raised) const {
    struct flock lock = lock_on_byte(number, is_raised ? F_RDLCK : F_UNLCK);
    ::fcntl(descriptor_, F_OFD_SETLK, &lock);
}

bool PosixFile::sees_flag(std::uint64_t number) const {
    struct flock lock = lock_on_byte(number, F_WRLCK);
    // On NFS, another program's flock shows here too, as a lock on the whole file.
    return ::fcntl(descriptor_, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK &&
           std::cmp_equal(lock.l_start, number);
}

bool PosixFile::runs_into_flag(std::uint64_t number) const {
    struct flock lock = lock_on_byte(number, F_WRLCK);
    if (::fcntl(descriptor_, F_OFD_SETLK, &lock) != 0) {
        return errno == EAGAIN;
    }
    set_flag(number, false);
    return false;
}

bool PosixFile::is_cached(std::size_t offset, std::size_t size) const {
    const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    const std::size_t middle = (offset + size / 2) / page * page;
    void* memory = ::mmap(nullptr, page, PROT_READ, MAP_SHARED, descriptor_, static_cast<off_t>(middle));
    unsigned char state = 1;
    if (memory != MAP_FAILED) {
        ::mincore(memory, page, &state);
        ::munmap(memory, page);
    }
    return (state & 1U) != 0;
}

// Linux cuts each request down to the device's largest, which may be this small.
void PosixFile::read_ahead(std::size_t offset, std::size_t size) const {
    constexpr std::size_t most = std::size_t{1} << 20U;
    for (std::size_t done = 0; done < size; done += most) {
        ::posix_fadvise(descriptor_, static_cast<off_t>(offset + done),
                        static_cast<off_t>(std::min(most, size - done)), POSIX_FADV_WILLNEED);
    }
}

void PosixFile::load_into_cache(std::size_t offset, std::size_t size) const {
    constexpr int populate_read = 22;  // MADV_POPULATE_READ, which fails where a read would raise a signal
    const std::size_t head = offset % static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    void* memory =
        ::mmap(nullptr, head + size, PROT_READ, MAP_SHARED, descriptor_, static_cast<off_t>(offset - head));
    if (memory != MAP_FAILED) {
        ::madvise(memory, head + size, MADV_HUGEPAGE);
        ::madvise(memory, head + size, populate_read);
        ::munmap(memory, head + size);
    }
}

void PosixFile::stop_reading_ahead() const {
    ::posix_fadvise(descriptor_, 0, 0, POSIX_FADV_RANDOM);
}

bool PosixFile::is_at(const std::filesystem::path& path) const {
    struct stat opened {};
    struct stat named {};
    return ::fstat(descriptor_, &opened) == 0 && ::stat(path.c_str(), &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

bool PosixFile::is_removed() const {
    struct statx status {};
    if (::statx(descriptor_, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_NLINK, &status) != 0) {
        return errno == ESTALE || errno == ENOENT;
    }
    // An NFS client only hides a file that is open on its node, and removes it when it is closed.
    const std::string name = present_path().filename();
    return ((status.stx_mask & STATX_NLINK) != 0 && status.stx_nlink == 0) ||
           (name.starts_with(".nfs") && name != path_.filename());
}

void PosixFile::take_permissions_of(const PosixFile& other) const {
    struct stat wanted {};
    if (::fstat(other.descriptor_, &wanted) != 0) {
        other.failed("examine");
    }
    const bool has_its_group = ::fchown(descriptor_, static_cast<uid_t>(-1), wanted.st_gid) == 0;
    ::fchmod(descriptor_, wanted.st_mode & (has_its_group ? 0666U : 0600U));
}

void PosixFile::remove() const {
    if (const std::filesystem::path path = present_path(); is_at(path)) {
        std::error_code ignored;
        std::filesystem::remove(path, ignored);
    }
}

void check_descriptors_are_left() {
    constexpr std::size_t needed = 12;
    std::vector<int> taken;
    for (int each = 0; taken.size() < needed && (each = ::open("/", O_PATH | O_CLOEXEC)) >= 0;) {
        taken.push_back(each);
    }
    const int cause = errno;
    std::ranges::for_each(taken, ::close);
    if (taken.size() < needed && (cause == EMFILE || cause == ENFILE)) {
        fail(ErrorCode::io,
             "too many open files: {} descriptors are left, and slabio needs {}; close some, or raise "
             "`ulimit -n`",
             taken.size(), needed);
    }
}

void watch_for_disk_faults(const std::function<void()>& write) {
    const auto check = [](int cause) {
        if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EIO || cause == EROFS ||
            cause == ESTALE) {
            fail(ErrorCode::io, "{}", std::generic_category().message(cause));
        }
    };
    errno = 0;
    try {
        write();
    } catch (const Error&) {
        check(errno);
        throw;
    }
    check(errno);
}

}  // namespace slabio::detail
