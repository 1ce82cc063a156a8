#pragma once

// From a box of values to a durable checkpoint. `TileFile` turns boxes into writes at the addresses that
// `FileSpace` knows, `CommitPipeline` carries those out and commits them in the background, and `GroupCommit`
// and `WriteOrder` make the ranks' pipelines act as one.

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "storage/run_files.hpp"
#include "support/arena.hpp"
#include "support/profile.hpp"
#include "transport/io_threads.hpp"

namespace slabio::detail {

/// What a checkpoint saves of the metadata.
struct MetadataCommit {
    std::vector<JournaledPatch> patches{};
    std::optional<Definitions> definitions{};
    std::size_t anchor = 0;  ///< as in `Identity`
};

/// One rank's way to the disk: revoke, write, sync and journal, in that order, on its I/O threads.
///
/// A call returns once its work is queued, unless it says that it waits. None communicates. After a failure
/// on an I/O thread, each throws that.
class CommitPipeline {
public:
    using Ticket = IoThreads::Ticket;

    /// `file` is rank 0's descriptor, and null elsewhere. A rank that is no committer opens nothing until it
    /// has to read or write by itself. All references outlive this.
    CommitPipeline(const Destination& destination, const std::shared_ptr<PosixFile>& file, Post post,
                   const RecordedTable& table, const Settings& settings, Profile& profile);

    [[nodiscard]] const Post& post() const { return post_; }
    [[nodiscard]] std::uint64_t id() const { return destination_.id; }
    [[nodiscard]] bool is_coherent() const { return destination_.is_coherent; }
    /// Whether `write` does its work before it returns: MPI-IO must be called from the program's thread, and
    /// a file in memory is written as fast as a buffer.
    [[nodiscard]] bool writes_at_once() const { return writes_at_once_; }
    /// Whether a few bytes go to the page cache on the caller's thread.
    [[nodiscard]] bool writes_tiny_steps_at_once() const;
    [[nodiscard]] std::size_t buffer_bytes() const { return buffer_.capacity(); }
    /// It may be only held.
    [[nodiscard]] const PosixFile& file() const { return *held_.file; }
    [[nodiscard]] PosixTransport& posix() { return files().posix; }
    [[nodiscard]] ByteTransport& transport() { return files().transport(); }
    /// Throws if another writer has taken the file over. Any thread may call it.
    void confirm_lease() const;
    /// Throws also if the file or its journal has been removed or replaced, or if another program has changed
    /// the file's size. It asks the server, so it is for commits and not for each write.
    void confirm_files() const;
    /// Lustre tells of a failed write-back only once on a node, to whichever process syncs the file first. So
    /// after one rank's sync has failed, the success of another's says nothing. This has a failure of the
    /// transport's sync stop the other ranks' own commits; a collective one needs this rank anyway.
    void watch_syncs_of(ByteTransport& transport);
    [[nodiscard]] bool has_failed_sync() const { return has_failed_sync_; }
    void rethrow_failure() const { threads_.rethrow_failure(); }

    // Values.

    /// Memory for bytes that will be written at `offset`. It waits for earlier writes to make room, and is
    /// null if they cannot.
    [[nodiscard]] SharedBytes buffer_for(std::size_t offset, std::size_t bytes);
    /// Has an I/O thread take the page faults of so much of the buffer.
    void prefault(std::size_t bytes);
    /// `work` touches only the file's bytes from `begin` to `end`.
    void write(std::size_t begin, std::size_t end, std::function<void(ByteTransport&)> work);
    /// Work for the I/O threads that touches no file. It is waited for as a write is.
    Ticket compute(std::function<void()> work);
    /// On rank 0, after a change of the metadata: makes the file longer than this.
    void extend(std::size_t end);
    /// Waits, for all or for those up to a ticket of `compute`.
    void finish_writes(Ticket last = UINT64_MAX);
    /// Waits for the oldest write that is under way. False if there is none.
    bool finish_a_write();

    // A write is *published* once no later one can be overtaken by it, on any rank: when it is made or, where
    // the file system is not coherent, synced.

    [[nodiscard]] Ticket writes_queued() const { return writes_; }
    [[nodiscard]] bool has_published(Ticket ticket) const;
    /// Waits.
    void publish_writes();
    /// Other ranks may have published writes.
    void note_news() { has_news_ = !is_coherent(); }
    /// Waits for this rank's writes. Reads then give those, and what others had published at the last news.
    void prepare_to_read();

    // Revocations.

    void add_revocation(const Record& record) { revocations_.add(record); }
    [[nodiscard]] bool has_unsaved_revocations() const { return !revocations_.empty(); }
    /// For another rank to save.
    [[nodiscard]] RecordList take_revocations() { return std::exchange(revocations_, RecordList(table_)); }
    /// Later writes wait until those so far are durable.
    void save_revocations();
    /// Waits for those that are being saved.
    void finish_revocations();

    // Commits, each of all the writes before it.

    /// Records that count once they are in the journal or, with a `checkpoint`, once that is complete too.
    void commit_alone(RecordList records, std::uint64_t checkpoint);
    /// A committer's part of a collective checkpoint.
    void commit_part(std::uint64_t checkpoint, RecordList records, std::optional<StepCount> steps,
                     MetadataCommit metadata);
    /// Commits nothing.
    void sync_values();
    /// The same, and waits, if there has been any write since the last sync.
    void finish_syncing_values();
    [[nodiscard]] bool has_finished_commits() const { return threads_.tasks_done() >= last_commit_; }
    /// Waits.
    void finish_commits();
    /// The same, and also for the marks of fences.
    void finish_all() const { threads_.wait_for_tasks(threads_.tasks_queued()); }
    /// All ranks have finished their parts of it.
    void note_complete(std::uint64_t checkpoint);

    // On rank 0: patches.

    void watch_header(std::size_t bytes) { files().applier.value().watch_header(bytes); }
    /// Has `change` work on the patches, in its turn. `finish_commits` waits for that too.
    void with_patches(std::function<void(PatchApplier&)> change);
    [[nodiscard]] std::uint64_t retired_patches() const {
        return files_->applier ? files_->applier->retired() : 0;
    }

    // What the committers tell all ranks through their marks.

    /// Once the writes so far are published.
    void publish_fence(std::uint64_t fence);
    /// Of a committer, by its number.
    [[nodiscard]] Mark mark_of(std::size_t committer);

private:
    RunFiles& files();
    ByteTransport& transport_for_now();
    void queue_commit(std::function<void(JournalWriter&)> add_frames);
    void sync_transport(Ticket writes);
    void publish_mark();
    bool do_chores();

    const Destination& destination_;
    Post post_;
    const RecordedTable& table_;
    const Settings& settings_;
    Profile& profile_;
    Transport chosen_;
    bool may_fall_back_;  ///< on the page cache
    bool writes_at_once_;
    HeldFiles held_;
    std::unique_ptr<RunFiles> files_;  ///< before any work is queued
    Arena buffer_;
    RecordList revocations_{table_};
    Ticket writes_ = 0;
    std::atomic<Ticket> synced_writes_ = 0;
    Ticket last_revocation_ = 0;
    Ticket last_commit_ = 0;
    std::deque<Ticket> commits_;  ///< the last few
    std::uint64_t known_complete_ = 0;
    std::atomic<bool> has_failed_sync_ = false;
    bool has_news_ = false;
    bool has_extended_ = false;          ///< since the last commit
    bool has_unpublished_mark_ = false;  ///< the task thread's
    IoThreads threads_;                  ///< last, so that they stop first
};

}  // namespace slabio::detail
