#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "journal/journal.hpp"
#include "journal/journal_writer.hpp"
#include "storage/patch_applier.hpp"
#include "transport/transport.hpp"

namespace slabio::detail {

/// Where a run's bytes go.
struct Destination {
    std::filesystem::path path;  ///< absolute, and through any links
    std::string driver_prefix;   ///< that the user gave it
    std::uint64_t id = 0;
    std::size_t run = 0;  ///< where its part of the journal starts
    FileSystem file_system = FileSystem::unknown;
    /// Each of the job's ranks sees at once what any other has written. If not, it sees that only once it is
    /// synced, and after a refresh.
    bool is_coherent = true;
    std::size_t stripe_bytes = 0;  ///< as the file system tells them; 0 if it does not
    bool has_unsynced_name =
        false;  ///< each rank syncs its folder in the background, before its first commit
    FileIdentity file{};
    FileIdentity journal{};
    LeaseTerms lease{};
};

/// A rank's place among those that write. The *committers* are the ranks that own tiles, and have a mark in
/// the journal.
struct Seat {
    std::size_t rank = 0;
    std::size_t ranks = 1;
    std::size_t committers = 1;
    std::size_t number = 0;  ///< as `RunLayout::extent` takes it

    [[nodiscard]] bool is_committer() const { return number < committers; }
};

/// A rank's hold on the files of a run, wherever they are moved. No server hears of it.
struct HeldFiles {
    /// `own` is rank 0's descriptor of the file, and null elsewhere.
    HeldFiles(const Destination& destination, const std::shared_ptr<PosixFile>& own);

    std::shared_ptr<PosixFile> file;
    PosixFile journal;
    std::unique_ptr<LeaseGuard> lease;  ///< null if there is none
    std::unique_ptr<FileLock> lock;     ///< null on rank 0, and unless the file system is local
};

/// A rank's ways to write to them.
class RunFiles {
public:
    /// `table` outlives this.
    RunFiles(const Destination& destination, const HeldFiles& held, const Seat& seat, Transport chosen,
             const RecordedTable& table, const Settings& settings);

    [[nodiscard]] ByteTransport& transport() { return other_transport_ ? *other_transport_ : posix; }

    PosixTransport posix;
    // These two belong to the task thread.
    JournalWriter journal;
    std::optional<PatchApplier> applier;  ///< on rank 0

private:
    std::unique_ptr<ByteTransport> other_transport_;
};

}  // namespace slabio::detail
