#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

#include <slabio/settings.hpp>

#include "journal/journal_layout.hpp"
#include "journal/lease.hpp"
#include "support/file_lock.hpp"

namespace slabio::detail {

/// Rank 0's hold on the journal as a whole, and with it the lock against a second writer: the kernel's lock
/// on the journal on a local file system, and a lease on any other. A local folder that is served to other
/// machines may have writers of both kinds, so each also respects the other's lock.
class JournalOwner {
public:
    /// Creates the journal if need be, and leaves one that exists as it is. Throws if another writer has it.
    JournalOwner(const std::filesystem::path& file, FileSystem system, const FileSettings& settings);
    /// Removes a journal that is still empty.
    ~JournalOwner();
    JournalOwner(const JournalOwner&) = delete;
    JournalOwner& operator=(const JournalOwner&) = delete;

    /// Makes `ledger` all that the journal holds, durably. It syncs the file that it is `about` at the same
    /// time.
    void restart(const Ledger& ledger, std::uint64_t id, PosixFile* about = nullptr);
    /// Makes it the journal of another file, and starts an empty one in its place.
    void give_to(const std::filesystem::path& file);
    /// Makes durable what a killed run left, which that may not have synced, and leaves it the rest of its
    /// last extent.
    void take_over() {
        file_->resize(file_->size() + long_extent_bytes);
        file_->sync();
    }
    /// Notes how far its patches are about to be carried out.
    void note(const RunState& state, std::uint64_t id) { write_in_place(*file_, state.run, state, id); }
    /// Notes, durably, that the killed run has ended, if it had got as far as a `state`; and adds `entries`.
    void go_on(const std::optional<RunState>& state, EntryWriter& entries, std::uint64_t id);

    /// Null if there is none.
    [[nodiscard]] Lease* lease() const { return lease_.get(); }
    [[nodiscard]] const PosixFile& file() const { return *file_; }
    [[nodiscard]] bool empty() const { return file_->size() == 0; }
    /// Where the coming run may start.
    [[nodiscard]] std::size_t first_free_offset() const;
    /// Makes it no more readable than the file that it is about.
    void protect_like(const PosixFile& file) const { file_->take_permissions_of(file); }
    /// A failure does no harm, since a closed file's label outranks any journal that is left.
    void remove() const { file_->remove(); }

private:
    void open();

    std::unique_ptr<Lease> lease_;
    std::unique_ptr<FileLock> lock_;
    std::filesystem::path path_;  ///< of the file that it is about
    bool is_local_;
    std::unique_ptr<PosixFile> file_;
};

/// Another rank's share in the kernel's lock, which thus lasts until the last rank has ended.
std::unique_ptr<FileLock> share_lock_on(const PosixFile& journal);

/// Clears the lock of a dead writer, and throws if that is alive. Returns who it was; nothing if there was no
/// lock.
std::optional<std::string> unlock(const std::filesystem::path& file);

}  // namespace slabio::detail
