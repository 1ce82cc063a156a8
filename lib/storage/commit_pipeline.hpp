#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "storage/run_files.hpp"
#include "support/profile.hpp"
#include "transport/io_threads.hpp"

// From parcels to a durable checkpoint. `TileCache` collects the parcels of the tiles that a rank owns,
// `TileWriter` merges and writes them at the addresses that `FileSpace` knows, and `CommitPipeline` runs that
// and commits it in the background.

namespace slabio::detail {

/// What is saved beside values: by rank 0, but for the last two. It counts only with its checkpoint.
struct MetadataCommit {
    std::vector<JournaledPatch> patches{};
    std::map<std::uint64_t, Definitions> definitions{};  ///< by checkpoint
    std::size_t anchor = 0;                              ///< as in `Identity`
    std::optional<StepCount> count{};
    std::vector<Record> revocations{};     ///< of the steps that `count` takes back
    std::uint64_t count_checkpoint = 0;    ///< for those two
    std::vector<AppendedRows> appended{};  ///< which count at once
    bool repeats_steps = false;            ///< as in `RepeatedSteps`; it counts at once
    std::optional<std::pair<std::uint64_t, std::uint64_t>> announcement{};  ///< as for `announce`
    std::uint64_t saved_batches = 0;
};

/// One rank's way to the disk, on its I/O threads: it writes values, syncs them, and only then journals their
/// records.
///
/// A call returns once its work is queued, unless it says that it waits. None communicates. After a failure
/// on an I/O thread, each throws that.
class CommitPipeline {
public:
    using Ticket = IoThreads::Ticket;

    /// `file` is rank 0's descriptor, and null elsewhere. A rank that is no committer opens nothing until it
    /// has to read or log. All references outlive this.
    CommitPipeline(const Destination& destination, const std::shared_ptr<PosixFile>& file, Seat seat,
                   const RecordedTable& table, const Settings& settings, Profile& profile);

    [[nodiscard]] const Seat& seat() const { return seat_; }
    [[nodiscard]] const Destination& destination() const { return destination_; }
    /// Whether it calls MPI to write and sync values, and so does that on the caller's thread.
    [[nodiscard]] bool uses_mpi() const { return chosen_ == Transport::mpiio && may_call_mpi_; }
    [[nodiscard]] bool has_mpi_transport() const { return chosen_ == Transport::mpiio; }
    /// While the caller may not, it writes by POSIX calls, and syncs nothing that MPI has written.
    void allow_mpi(bool may_call_mpi) { may_call_mpi_ = may_call_mpi; }
    [[nodiscard]] bool may_call_mpi() const { return may_call_mpi_; }
    /// It may be only held.
    [[nodiscard]] const PosixFile& file() const { return *held_.file; }
    [[nodiscard]] PosixTransport& posix() { return files().posix; }
    [[nodiscard]] ByteTransport& transport() {
        return has_mpi_transport() && !may_call_mpi_ ? posix() : files().transport();
    }
    [[nodiscard]] JournalWriter& journal() { return files().journal; }

    /// Throws if another writer has taken the file over. Any thread may call it.
    void confirm_lease() const;
    /// Throws also if the file or its journal has been removed or replaced, or if another program has changed
    /// the file's size. It asks the server, so it is for commits and not for each write.
    void confirm_files() const;
    /// Lustre tells of a failed write-back only once on a node, to whichever process syncs the file first. So
    /// after one rank's sync has failed, the success of another's says nothing. This has a failure of the
    /// transport's sync stop the other ranks' commits.
    void watch_syncs_of(ByteTransport& transport);
    [[nodiscard]] bool has_failed_sync() const { return has_failed_sync_; }
    void rethrow_failure() const { threads_.rethrow_failure(); }
    /// Waits for the work that is running, and drops the rest.
    void stop() { threads_.stop(); }
    /// Fails after the commits so far, and says so in its mark.
    void give_up(const Error& cause);

    // Values.

    /// `work` touches only these bytes of the file. It runs on this thread if it `needs_this_thread`, or is
    /// `quick` and nothing is ahead of it.
    enum class Haste { none, quick, needs_this_thread };
    Ticket write(Run bytes, Haste haste, std::function<void()> work);
    /// For that work, on any thread: a tile is in the file, at this `place`. Its `bundles` last until its
    /// records are saved.
    void note_written(std::span<const Record> records, const ChunkRun& place,
                      std::span<const SharedBundle> bundles);
    /// How many records wait for a commit.
    [[nodiscard]] std::size_t written_records() const { return written_records_; }
    /// Writes parcels to the log. They are saved by the next commit, if anything still holds the result then.
    SharedBundle log(std::span<const Parcel> parcels);
    [[nodiscard]] bool has_unsaved_log() const { return !logged_.empty(); }
    /// On rank 0, after a change of the metadata: makes the file longer than this.
    void extend(std::size_t end) { has_extended_ = posix().extend(end) || has_extended_; }

    [[nodiscard]] Ticket writes_queued() const { return threads_.writes_queued(); }
    [[nodiscard]] bool has_written(Ticket last) const { return threads_.writes_done() >= last; }
    /// Waits for all writes, or for those up to a ticket.
    void finish_writes(Ticket last = UINT64_MAX);
    void wait_for_progress(std::chrono::microseconds most);

    // A write is *published* once every rank reads its bytes, and none can overtake it: when it is made or,
    // where the file system is not coherent, synced.

    [[nodiscard]] bool has_published(Ticket last) const {
        return destination_.is_coherent ? has_written(last) : synced_writes_ >= last;
    }
    /// Waits.
    void publish_writes();
    /// Once the writes so far are published, sets those two fields of its `Mark`.
    void announce(std::uint64_t fence, std::uint64_t batches);
    /// Other ranks may have published writes.
    void note_news() { has_news_ = !destination_.is_coherent; }
    /// Reads then give what they had published at the last news.
    void catch_up_with_news();
    /// Of a committer, by its number.
    [[nodiscard]] Mark mark_of(std::size_t committer);

    // Commits. Each comes after all the writes before it.

    /// While it is idle. The records of the table's new variables count only once this checkpoint is
    /// complete.
    void note_definitions(std::uint64_t checkpoint) { defined_at_.resize(table_.size(), checkpoint); }
    /// Saves what is written and what is logged, and moves its mark on to a `checkpoint`. If all that was
    /// written since the last such commit `is_logged` too, it may leave the file's sync for a later one.
    Ticket commit(std::uint64_t checkpoint, MetadataCommit metadata, bool is_logged = false);
    /// Saves the same, and leaves its mark. If `overwrites` follow, it tells readers, and later writes wait
    /// for it.
    void commit_values(bool overwrites);
    /// The next commit is the last. It syncs the file, and leaves the journal unsynced, since the file's own
    /// index is about to replace that. So it never counts as complete, and its patch waits.
    void expect_last_commit() { is_closing_ = true; }
    [[nodiscard]] Ticket commits_queued() const { return last_commit_; }
    [[nodiscard]] bool has_committed(Ticket last) const { return threads_.tasks_done() >= last; }
    /// Waits for those, and for all else that the task thread has to do.
    void finish_commits();
    /// All ranks have finished their parts of it.
    void note_complete(std::uint64_t checkpoint) { known_complete_ = checkpoint; }

    // On rank 0: patches.

    /// Has `change` work on the patches, in its turn.
    void with_patches(std::function<void(PatchApplier&)> change);
    [[nodiscard]] std::uint64_t retired_patches() const {
        return files_->applier ? files_->applier->retired() : 0;
    }

private:
    /// By the checkpoint that they wait for.
    struct Written {
        std::map<std::uint64_t, RecordList> records;
        std::vector<SharedBundle> bundles;
        std::vector<ChunkRun>
            places;  ///< of compressed chunks that were only filled, and so have no new records
    };
    using Logged = std::vector<std::pair<std::uint64_t, std::weak_ptr<const Bundle>>>;
    struct Commit;

    RunFiles& files();
    Ticket queue(Commit commit);
    Written take_written();
    void carry_out(Commit& commit);
    void journal_metadata(Commit& commit);
    [[nodiscard]] std::uint64_t condition_for(std::size_t variable) const {
        return defined_at_[variable] > known_complete_ ? defined_at_[variable] : 0;
    }
    void journal_values(Commit& commit);
    void sync_transport(Ticket writes, bool through_mpi);
    void tell_of_failure();

    const Destination& destination_;
    Seat seat_;
    const RecordedTable& table_;
    const Settings& settings_;
    Profile& profile_;
    Transport chosen_;
    HeldFiles held_;
    std::unique_ptr<RunFiles> files_;  ///< before any work is queued

    std::mutex written_mutex_;
    Written written_;
    std::atomic<std::size_t> written_records_ = 0;
    Logged logged_;  ///< since the last commit

    std::atomic<Ticket> synced_writes_ = 0;
    Ticket last_commit_ = 0;
    std::deque<Ticket> commits_;  ///< the last few
    std::atomic<std::uint64_t> known_complete_ = 0;
    std::vector<std::uint64_t> defined_at_ = std::vector<std::uint64_t>(table_.size());  ///< by variable
    bool may_call_mpi_ = true;
    std::size_t commits_without_sync_ = 0;
    std::atomic<bool> has_failed_sync_ = false;
    bool has_news_ = false;
    bool is_closing_ = false;
    bool has_extended_ = false;  ///< since the last commit
    IoThreads threads_;          ///< last, so that they stop first
};

}  // namespace slabio::detail
