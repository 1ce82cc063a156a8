#include "progress/journal.hpp"

#include <algorithm>

#include "support/fail.hpp"
#include "support/paths.hpp"

namespace slabio::detail {
namespace {

PosixFile open_locked(const std::filesystem::path& path) {
    // The holder may remove the journal between our open and our lock; a lock on that file would guard
    // nothing.
    constexpr int most_tries = 10;
    for (int tries = 0; tries < most_tries; ++tries) {
        PosixFile file = PosixFile::side_file(path, PosixFile::Access::write_or_create);
        if (!file.try_lock()) {
            break;
        }
        if (file.is_at_its_path()) {
            return file;
        }
    }
    fail(ErrorCode::locked, "another writer has the file open: it holds the lock on {}", path.string());
}

/// Writers of format versions up to 3 have no lease, but the kernel's lock on any file system.
bool is_locked_by_old_version(const PosixFile& journal) {
    return !journal.reopened(PosixFile::Access::write).try_lock();
}

/// The kernel's lock is not kept, since it would outlive a node's death.
PosixFile open_under_lease(const std::filesystem::path& file, const Lease& lease) {
    look_up_anew(file);
    look_up_anew(journal_path(file));
    PosixFile journal = PosixFile::side_file(journal_path(file), PosixFile::Access::write_or_create);
    journal.refresh();
    if (lease.predecessor().empty() && journal.size() > 0 && is_locked_by_old_version(journal)) {
        fail(ErrorCode::locked,
             "another writer has the file open: it holds the lock on {}. If its job has ended, run `slabio "
             "unlock {}`",
             journal.path().string(), file.string());
    }
    return journal;
}

}  // namespace

std::filesystem::path journal_path(const std::filesystem::path& file) {
    return file.string() + ".slabio-journal";
}

JournalOwner::JournalOwner(const std::filesystem::path& file, FileSystem system, const FileSettings& settings)
    : lease_(is_local(system) ? nullptr : std::make_unique<Lease>(file, settings.lock_timeout)),
      file_(lease_ ? open_under_lease(file, *lease_) : open_locked(journal_path(file))) {}

JournalOwner::~JournalOwner() {
    std::error_code ignored;
    if (std::filesystem::file_size(file_.path_by_descriptor(), ignored) == 0) {
        remove();
    }
}

void JournalOwner::restart(const Ledger& ledger, std::uint64_t id) {
    const Stream index = index_of(ledger, id);
    file_.resize(0);
    file_.write(0, index);
    file_.sync();
    sync_directory_of(file_.path());
}

void JournalOwner::go_on(const std::optional<RunState>& state, EntryWriter& entries, std::uint64_t id) {
    if (state) {
        note(*state, id);
    }
    for (const Bytes& frame : record_frames(entries, id)) {
        file_.write(first_free_offset(), frame);
    }
    file_.sync();
}

std::size_t JournalOwner::first_free_offset() const {
    return round_up(file_.size(), extent_bytes);
}

std::optional<std::string> unlock(const std::filesystem::path& file) {
    const std::filesystem::path path = journal_path(file);
    const Lease lease(file, FileSettings().lock_timeout, Lease::Patience::few_signs);
    look_up_anew(path);
    if (!file_exists(path) ||
        !is_locked_by_old_version(PosixFile::side_file(path, PosixFile::Access::write))) {
        return lease.predecessor().empty() ? std::nullopt : std::optional(lease.predecessor());
    }
    if (is_local(file_system_of(path))) {
        fail(ErrorCode::locked,
             "a process of this machine holds the lock on {}, which ends with that process", path.string());
    }
    // The kernel's lock cannot be broken, so a copy takes the journal's place.
    const std::filesystem::path copy = file.string() + ".slabio-new";
    std::filesystem::remove(copy);
    std::filesystem::copy_file(path, copy);
    PosixFile(copy, PosixFile::Access::write).sync();
    std::filesystem::rename(copy, path);
    sync_directory_of(path);
    return "a writer of an earlier version";
}

}  // namespace slabio::detail
