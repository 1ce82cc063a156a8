#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "progress/frames.hpp"
#include "support/posix_file.hpp"

namespace slabio::detail {

/// Where the records of an open file are.
std::filesystem::path journal_path(const std::filesystem::path& file);

/// Nothing if there is no journal with this id. Torn frames are dropped.
std::optional<Salvage> read_journal(const std::filesystem::path& file, std::uint64_t id);

/// Rank 0's hold on the journal as a whole, and with it the lock against a second writer.
class JournalOwner {
public:
    /// Creates the journal if need be, and leaves one that exists as it is. Throws if another writer has it.
    explicit JournalOwner(const std::filesystem::path& file);
    /// Removes a journal that is still empty.
    ~JournalOwner();
    JournalOwner(const JournalOwner&) = delete;
    JournalOwner& operator=(const JournalOwner&) = delete;

    /// Makes `ledger` all that the journal holds, durably.
    void restart(const Ledger& ledger, std::uint64_t id);
    /// Goes on with what a killed run left, and adds `entries`. All of it is durable on return.
    void take_over(EntryWriter& entries, std::uint64_t id);
    [[nodiscard]] bool empty() const { return file_.size() == 0; }
    /// Where the extents of the coming run may start.
    [[nodiscard]] std::size_t first_free_offset() const;
    /// Makes it no more readable than the file that it is about.
    void protect_like(const PosixFile& file) const { file_.take_permissions_of(file); }
    /// A failure does no harm, since a closed file's label outranks any journal that is left.
    void remove() const { file_.remove(); }

private:
    PosixFile file_;
};

/// One rank's end of the journal. Appending is not atomic on NFS, so each rank has extents of its own:
/// every `ranks`-th one after `first_offset`.
class JournalWriter {
public:
    JournalWriter(const std::filesystem::path& file, std::uint64_t id, std::size_t first_offset, int rank,
                  int ranks);

    /// Takes what has been added to `entries`, which is durable on return.
    void append(EntryWriter& entries);

private:
    PosixFile file_;
    std::uint64_t id_;
    std::size_t extent_;
    std::size_t stride_;
    std::size_t used_ = 0;
};

}  // namespace slabio::detail
