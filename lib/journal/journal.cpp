#include "journal/journal.hpp"

#include <algorithm>

#include "support/fail.hpp"
#include "support/paths.hpp"
#include "support/thread_pool.hpp"

namespace slabio::detail {
namespace {

[[noreturn]] void fail_locked(const std::filesystem::path& journal) {
    fail(ErrorCode::locked, "another writer has the file open: it holds the lock on {}", journal.string());
}

void share(const FileLock& lock) {
    if (!lock->try_lock(PosixFile::Lock::shared)) {
        fail_locked(lock->path());
    }
    lock->set_flag(local_writer_flag, true);
}

/// The lock is exclusive for a moment, which shows that no rank of another job has a share in it.
PosixFile open_locked(const std::filesystem::path& path, std::unique_ptr<FileLock>& lock) {
    // The holder may remove the journal between our open and our lock; a lock on that file would guard
    // nothing.
    constexpr int most_tries = 10;
    for (int tries = 0; tries < most_tries; ++tries) {
        PosixFile file = PosixFile::side_file(path, PosixFile::Access::write_or_create);
        lock = std::make_unique<FileLock>(file);
        if (!(*lock)->try_lock(PosixFile::Lock::exclusive)) {
            break;
        }
        if (file.is_at_its_path()) {
            share(*lock);
            return file;
        }
    }
    fail_locked(path);
}

/// It keeps no lock of the kernel's, which would outlive a node's death.
PosixFile open_under_lease(const std::filesystem::path& file) {
    look_up_anew(file);
    look_up_anew(journal_path(file));
    PosixFile journal = PosixFile::side_file(journal_path(file), PosixFile::Access::write_or_create);
    journal.refresh();
    if (file_system_of(file.parent_path()) == FileSystem::nfs ? journal.runs_into_flag(local_writer_flag)
                                                              : journal.sees_flag(local_writer_flag)) {
        fail_locked(journal.path());
    }
    return journal;
}

}  // namespace

std::filesystem::path journal_path(const std::filesystem::path& file) {
    return file.string() + ".slabio-journal";
}

JournalOwner::JournalOwner(const std::filesystem::path& file, FileSystem system, const FileSettings& settings)
    : lease_(is_local(system) ? nullptr : std::make_unique<Lease>(file, settings.lock_timeout)),
      path_(file),
      is_local_(is_local(system)) {
    open();
    if (!lease_ && file_exists(lock_path(file))) {
        lease_ = std::make_unique<Lease>(file, settings.lock_timeout);
    }
}

void JournalOwner::open() {
    file_ = std::make_unique<PosixFile>(is_local_ ? open_locked(journal_path(path_), lock_)
                                                  : open_under_lease(path_));
}

void JournalOwner::give_to(const std::filesystem::path& file) {
    std::filesystem::rename(journal_path(path_), journal_path(file));
    open();
}

JournalOwner::~JournalOwner() {
    std::error_code ignored;
    if (std::filesystem::file_size(file_->path_by_descriptor(), ignored) == 0) {
        remove();
    }
}

void JournalOwner::restart(const Ledger& ledger, std::uint64_t id, PosixFile* about) {
    const Stream index = index_of(ledger, id);
    file_->resize(0);
    file_->write(0, index);
    ThreadPool pool(2);
    const auto folder = pool.start([&] { sync_directory_of(file_->path()); });
    const auto other = about != nullptr ? pool.start([&] { about->sync(); }) : folder;
    file_->sync();
    folder->finish();
    other->finish();
}

void JournalOwner::go_on(const std::optional<RunState>& state, EntryWriter& entries, std::uint64_t id) {
    if (state) {
        note(*state, id);
    }
    for (const Bytes& frame : record_frames(entries, id)) {
        file_->write(first_free_offset(), frame);
    }
    file_->sync();
}

std::size_t JournalOwner::first_free_offset() const {
    return round_up(file_->size(), extent_bytes);
}

std::unique_ptr<FileLock> share_lock_on(const PosixFile& journal) {
    auto lock = std::make_unique<FileLock>(journal);
    share(*lock);
    return lock;
}

std::optional<std::string> unlock(const std::filesystem::path& file) {
    const std::filesystem::path path = journal_path(file);
    if (is_local(file_system_of(path)) && file_exists(path) &&
        !PosixFile::side_file(path, PosixFile::Access::read).try_lock(PosixFile::Lock::exclusive)) {
        fail(ErrorCode::locked,
             "a process of this machine holds the lock on {}, which ends with that process", path.string());
    }
    const Lease lease(file, FileSettings().lock_timeout, Lease::Patience::few_signs);
    return lease.predecessor().empty() ? std::nullopt : std::optional(lease.predecessor());
}

}  // namespace slabio::detail
