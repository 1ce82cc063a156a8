#pragma once

// From a box of values to a durable checkpoint. `TileFile` turns boxes into writes at the addresses that
// `FileSpace` knows, `CommitPipeline` carries those out and commits them in the background, and `GroupCommit`
// and `WriteOrder` make the ranks' pipelines act as one.

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "progress/journal_writer.hpp"
#include "storage/patch_applier.hpp"
#include "support/arena.hpp"
#include "support/profile.hpp"
#include "transport/io_threads.hpp"
#include "transport/transport.hpp"

namespace slabio::detail {

/// Where a run's bytes go.
struct Destination {
    std::filesystem::path path;  ///< absolute, and through any links
    std::string driver_prefix;   ///< that the user gave it
    std::uint64_t id = 0;
    std::size_t run = 0;  ///< where its part of the journal starts
    FileSystem file_system = FileSystem::unknown;
};

/// One rank's way to the disk: revoke, write, sync and journal, in that order, on its I/O threads.
///
/// A call returns once its work is queued, unless it says that it waits. None communicates. After a failure
/// on an I/O thread, each throws that.
class CommitPipeline {
public:
    using Ticket = IoThreads::Ticket;

    /// The destination `is_coherent` if each rank sees at once what any other has written. `file` is open for
    /// writing, and `table` outlives this.
    CommitPipeline(const Destination& destination, bool is_coherent, std::shared_ptr<PosixFile> file,
                   RunLayout layout, std::size_t rank, const RecordedTable& table, const Settings& settings,
                   Profile& profile);

    /// Whether `write` does its work before it returns: MPI-IO must be called from the program's thread, and
    /// a file in memory is written as fast as a buffer.
    [[nodiscard]] bool writes_at_once() const { return writes_at_once_; }
    [[nodiscard]] std::size_t buffer_bytes() const { return buffer_.capacity(); }
    [[nodiscard]] PosixTransport& posix() { return posix_; }
    [[nodiscard]] ByteTransport& transport() { return other_transport_ ? *other_transport_ : posix_; }
    void rethrow_failure() const { threads_.rethrow_failure(); }

    // Values.

    /// Memory for bytes that will be written at `offset`. It waits for earlier writes to make room, and is
    /// null if they cannot.
    [[nodiscard]] SharedBytes buffer_for(std::size_t offset, std::size_t bytes);
    /// Has an I/O thread take the page faults of so much of the buffer.
    void prefault(std::size_t bytes) {
        threads_.after_tasks([this, bytes] { buffer_.prefault(bytes); });
    }
    /// `work` touches only the file's bytes from `begin` to `end`.
    void write(std::size_t begin, std::size_t end, std::function<void(ByteTransport&)> work);
    [[nodiscard]] Ticket writes_queued() const { return threads_.writes_queued(); }
    [[nodiscard]] bool has_written(Ticket ticket) const { return threads_.writes_done() >= ticket; }
    /// Waits.
    void finish_writes();
    /// Waits for the oldest write that is under way. False if there is none.
    bool finish_a_write();

    // Revocations.

    void add_revocation(Record record) { revocations_.push_back(std::move(record)); }
    /// Later writes wait until those so far are durable.
    void save_revocations();
    /// The same, and so does the caller.
    void finish_revocations();

    // Commits, each of all the writes before it.

    /// Records that count once they are in the journal or, with a `checkpoint`, once that is complete too.
    void commit_alone(std::vector<Record> records, std::uint64_t checkpoint);
    /// This rank's part of a collective checkpoint.
    void commit_part(std::uint64_t checkpoint, std::vector<Record> records, std::optional<StepCount> steps,
                     std::vector<JournaledPatch> patches);
    /// Commits nothing.
    void sync_values();
    [[nodiscard]] bool has_finished_commits() const { return threads_.tasks_done() >= last_commit_; }
    /// Waits.
    void finish_commits();
    /// The same, and also for the marks of fences.
    void finish_all() const { threads_.wait_for_tasks(threads_.tasks_queued()); }
    /// All ranks have finished their parts of it.
    void note_complete(std::uint64_t checkpoint);

    // On rank 0: patches.

    /// Has `change` work on the patches, in its turn. `finish_commits` waits for that too.
    void with_patches(std::function<void(PatchApplier&)> change);
    [[nodiscard]] std::uint64_t retired_patches() const { return applier_ ? applier_->retired() : 0; }

    // What the ranks tell one another through their marks.

    /// Once the writes so far are made.
    void publish_fence(std::uint64_t fence);
    [[nodiscard]] std::optional<Mark> mark_of(std::size_t rank) const { return journal_.mark_of(rank); }

private:
    ByteTransport& transport_for_now();
    void queue_commit(std::function<void()> journal);
    void sync_transport();

    Profile& profile_;
    Transport chosen_;
    bool may_fall_back_;  ///< on the page cache
    bool writes_at_once_;
    PosixTransport posix_;
    std::unique_ptr<ByteTransport> other_transport_;
    Arena buffer_;
    std::vector<Record> revocations_;
    Ticket last_revocation_ = 0;
    Ticket last_commit_ = 0;
    std::deque<Ticket> commits_;  ///< the last few
    std::uint64_t known_complete_ = 0;
    // These two belong to the task thread.
    JournalWriter journal_;
    std::optional<PatchApplier> applier_;
    IoThreads threads_;  ///< last, so that they stop first
};

}  // namespace slabio::detail
