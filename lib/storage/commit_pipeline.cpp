#include "storage/commit_pipeline.hpp"

#include <algorithm>

#include "support/notation.hpp"

namespace slabio::detail {
namespace {

/// Two of the largest tiles, so that one can be filled while the other is written.
constexpr std::size_t least_buffer_bytes = 8 * mebibyte + 128 * kibibyte;
/// Less than this is never written past the page cache, and so may lie anywhere.
constexpr std::size_t least_aligned_bytes = page_bytes;
/// A program that checkpoints faster than its disk waits once so many are under way.
constexpr std::size_t most_commits_under_way = 4;

}  // namespace

CommitPipeline::CommitPipeline(const Destination& destination, bool is_coherent,
                               std::shared_ptr<PosixFile> file, RunLayout layout, std::size_t rank,
                               const RecordedTable& table, const Settings& settings, Profile& profile)
    : profile_(profile),
      chosen_(choose_transport(settings.write, destination.file_system, !destination.driver_prefix.empty())),
      may_fall_back_(chosen_ == Transport::direct && settings.write.transport == Transport::automatic &&
                     settings.sync.background != Background::on),
      writes_at_once_(chosen_ == Transport::mpiio || (destination.file_system == FileSystem::memory &&
                                                      settings.sync.background != Background::on)),
      posix_(std::move(file)),
      other_transport_(open_transport(settings, chosen_, posix_, destination.driver_prefix)),
      buffer_(std::max(settings.write.buffer, least_buffer_bytes)),
      journal_(destination.path, destination.id, layout, rank, table),
      threads_(
          [this] {
              journal_.mark().has_failed = 1;
              journal_.write_mark();
          },
          [this] { return applier_ && applier_->do_what_is_ready(); }) {
    if (rank == 0) {
        applier_.emplace(posix_.file(), journal_, is_coherent);
    }
}

SharedBytes CommitPipeline::buffer_for(std::size_t offset, std::size_t bytes) {
    const std::size_t alignment = bytes >= least_aligned_bytes ? system_page_bytes() : 1;
    SharedBytes memory;
    for (bool was_writing = true;
         !(memory = buffer_.take(bytes, alignment, offset % alignment)) && was_writing;) {
        was_writing = finish_a_write();
    }
    return memory;
}

bool CommitPipeline::finish_a_write() {
    const auto waiting = profile_.phase(Activity::writing);
    const Ticket done = threads_.writes_done();
    threads_.wait_for_writes(std::min(done + 1, threads_.writes_queued()));
    return done < threads_.writes_queued();
}

/// O_DIRECT spares the processor, but holds its memory until the disk is done. So while the disk is behind,
/// the page cache takes over, and the program does not stand still.
ByteTransport& CommitPipeline::transport_for_now() {
    return may_fall_back_ && buffer_.used() > buffer_.capacity() / 4 ? posix_ : transport();
}

void CommitPipeline::write(std::size_t begin, std::size_t end, std::function<void(ByteTransport&)> work) {
    const auto writing = profile_.phase(Activity::writing);
    if (writes_at_once_) {
        threads_.wait_for_tasks(last_revocation_);
        work(transport());
        return;
    }
    threads_.write(begin, end, [this, work = std::move(work), notation = Speaking::now()] {
        const Speaking speaking(notation);
        IoTotals::time(profile_.io.writing, [&] { work(transport_for_now()); });
    });
}

void CommitPipeline::finish_writes() {
    const auto writing = profile_.phase(Activity::writing);
    threads_.wait_for_writes(threads_.writes_queued());
}

void CommitPipeline::save_revocations() {
    if (revocations_.empty()) {
        return;
    }
    last_revocation_ = threads_.before_writes([this, records = std::exchange(revocations_, {})] {
        IoTotals::time(profile_.io.committing, [&] {
            journal_.add_revocations(records);
            journal_.sync();
            journal_.compact_if_due(retired_patches());
        });
    });
}

void CommitPipeline::finish_revocations() {
    save_revocations();
    const auto syncing = profile_.phase(Activity::sync);
    threads_.wait_for_tasks(last_revocation_);
}

void CommitPipeline::sync_transport() {
    if (transport().sync()) {
        ++profile_.io.syncs;
    }
}

void CommitPipeline::queue_commit(std::function<void()> journal) {
    const auto syncing = profile_.phase(Activity::sync);
    if (commits_.size() == most_commits_under_way) {
        threads_.wait_for_tasks(commits_.front());
        commits_.pop_front();
    }
    if (chosen_ == Transport::mpiio) {
        rethrow_failure();
        sync_transport();
    }
    last_commit_ = commits_.emplace_back(threads_.after_writes([this, journal = std::move(journal)] {
        IoTotals::time(profile_.io.committing, [&] {
            if (chosen_ != Transport::mpiio) {
                sync_transport();
            } else {
                posix_.sync();  // for the file's size
            }
            if (journal) {
                journal();
                journal_.sync();
                journal_.compact_if_due(retired_patches());
            }
        });
    }));
}

void CommitPipeline::commit_alone(std::vector<Record> records, std::uint64_t checkpoint) {
    if (!records.empty()) {
        queue_commit(
            [this, records = std::move(records), checkpoint] { journal_.add(records, {}, checkpoint); });
    }
}

void CommitPipeline::commit_part(std::uint64_t checkpoint, std::vector<Record> records,
                                 std::optional<StepCount> steps, std::vector<JournaledPatch> patches) {
    queue_commit([this, checkpoint, known_complete = known_complete_, records = std::move(records), steps,
                  patches = std::move(patches)]() mutable {
        Mark mark = journal_.mark();
        mark.earlier_patches = mark.patches;
        for (JournaledPatch& patch : patches) {
            patch.number = ++mark.patches;
            patch.checkpoint = checkpoint;
            journal_.add(patch);
            applier_->add(std::move(patch));
        }
        journal_.add(records, steps, checkpoint);
        mark.checkpoint = checkpoint;
        mark.known_complete = known_complete;
        journal_.mark() = mark;
        journal_.write_mark();
    });
}

void CommitPipeline::sync_values() {
    queue_commit({});
}

void CommitPipeline::finish_commits() {
    const auto syncing = profile_.phase(Activity::sync);
    threads_.wait_for_tasks(last_commit_);
}

void CommitPipeline::note_complete(std::uint64_t checkpoint) {
    known_complete_ = checkpoint;
}

void CommitPipeline::with_patches(std::function<void(PatchApplier&)> change) {
    if (applier_) {
        last_commit_ = threads_.after_tasks([this, change = std::move(change)] { change(*applier_); });
    }
}

void CommitPipeline::publish_fence(std::uint64_t fence) {
    threads_.after_writes([this, fence] {
        journal_.mark().fence = fence;
        journal_.write_mark();
    });
}

}  // namespace slabio::detail
