#include "storage/commit_pipeline.hpp"

#include <algorithm>

#include "geometry/tiling.hpp"
#include "support/fail.hpp"
#include "support/first_failure.hpp"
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

CommitPipeline::CommitPipeline(const Destination& destination, const std::shared_ptr<PosixFile>& file,
                               Post post, const RecordedTable& table, const Settings& settings,
                               Profile& profile)
    : destination_(destination),
      post_(std::move(post)),
      table_(table),
      settings_(settings),
      profile_(profile),
      chosen_(choose_transport(settings.write, destination.file_system, !destination.driver_prefix.empty())),
      may_fall_back_(chosen_ == Transport::direct && settings.write.transport == Transport::automatic &&
                     settings.sync.background != Background::on),
      writes_at_once_(chosen_ == Transport::mpiio || (destination.file_system == FileSystem::memory &&
                                                      settings.sync.background != Background::on)),
      held_(destination, file),
      buffer_(std::max(settings.write.buffer, least_buffer_bytes)),
      threads_(
          [this] {
              if (post_.is_committer) {
                  files_->journal.mark().has_failed = 1;
                  publish_mark();
              }
          },
          [this] { return do_chores(); }) {
    if (post_.is_committer) {
        files();
    }
}

RunFiles& CommitPipeline::files() {
    if (!files_) {
        confirm_lease();
        files_ = std::make_unique<RunFiles>(destination_, held_, post_, chosen_, table_, settings_);
        watch_syncs_of(files_->posix);
        watch_syncs_of(files_->transport());
    }
    return *files_;
}

void CommitPipeline::confirm_lease() const {
    if (held_.lease) {
        held_.lease->confirm();
    }
}

void CommitPipeline::confirm_files() const {
    if (held_.file->is_removed()) {
        fail(ErrorCode::io, "the file or its folder has been removed or replaced while it was being written");
    }
    if (held_.journal.is_removed()) {
        fail(ErrorCode::io,
             "its journal {} has been removed or replaced while the file was being written, so no checkpoint "
             "is left; `slabio copy` rescues the values",
             held_.journal.path().string());
    }
    confirm_lease();
    if (files_) {
        files_->posix.confirm_size();
    }
}

void CommitPipeline::watch_syncs_of(ByteTransport& transport) {
    transport.on_failed_sync = [this](std::string_view message) {
        has_failed_sync_ = true;
        const std::size_t colon = message.rfind(": ");
        FirstFailure().keep([&] {
            files().journal.tell_of_failed_sync(
                message.substr(colon == std::string_view::npos ? 0 : colon + 2));
        });
    };
}

/// Returns whether some are left.
bool CommitPipeline::do_chores() {
    if (has_unpublished_mark_ && !threads_.has_waiting_tasks()) {  // A commit would take it along.
        publish_mark();
    }
    if (!post_.is_committer || !files_->applier) {
        return false;
    }
    confirm_lease();
    return files_->applier->do_what_is_ready();
}

void CommitPipeline::publish_mark() {
    confirm_lease();
    has_unpublished_mark_ = false;
    files_->journal.write_mark();
    if (!is_coherent()) {
        files_->journal.sync();
    }
}

void CommitPipeline::prefault(std::size_t bytes) {
    threads_.after_tasks([this, bytes] { buffer_.prefault(bytes); });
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
    return may_fall_back_ && buffer_.used() > buffer_.capacity() / 4 ? files_->posix : files_->transport();
}

bool CommitPipeline::writes_tiny_steps_at_once() const {
    return is_local(destination_.file_system) && is_coherent() && settings_.sync.background != Background::on;
}

void CommitPipeline::write(std::size_t begin, std::size_t end, std::function<void(ByteTransport&)> work) {
    const auto writing = profile_.phase(Activity::writing);
    files();
    ++writes_;
    if (writes_at_once_) {
        threads_.wait_for_tasks(last_revocation_);
        confirm_lease();
        work(transport());
        return;
    }
    IoThreads::Work whole = [this, work = std::move(work), notation = Speaking::now()] {
        const Speaking speaking(notation);
        confirm_lease();
        IoTotals::time(profile_.io.writing, [&] { work(transport_for_now()); });
    };
    if (end - begin <= tiny_step_bytes && writes_tiny_steps_at_once()) {
        threads_.write_here_if_idle(begin, end, std::move(whole));
    } else {
        threads_.write(begin, end, std::move(whole));
    }
}

CommitPipeline::Ticket CommitPipeline::compute(std::function<void()> work) {
    files();
    ++writes_;
    return threads_.write(0, 0,
                          [this, work = std::move(work)] { IoTotals::time(profile_.io.compressing, work); });
}

void CommitPipeline::extend(std::size_t end) {
    has_extended_ = true;
    posix().extend(end);
}

void CommitPipeline::finish_writes(Ticket last) {
    const auto writing = profile_.phase(Activity::writing);
    threads_.wait_for_writes(std::min(last, threads_.writes_queued()));
}

bool CommitPipeline::has_published(Ticket ticket) const {
    return is_coherent() ? writes_at_once_ || threads_.writes_done() >= ticket : synced_writes_ >= ticket;
}

void CommitPipeline::publish_writes() {
    is_coherent() ? finish_writes() : finish_syncing_values();
}

void CommitPipeline::prepare_to_read() {
    finish_writes();
    if (std::exchange(has_news_, false)) {
        publish_writes();  // A page that is waiting to be written would stay, with its stale parts.
        posix().file().refresh();
    }
}

void CommitPipeline::save_revocations() {
    if (revocations_.empty()) {
        return;
    }
    JournalWriter& journal = files().journal;
    last_revocation_ = threads_.before_writes([this, &journal, records = take_revocations()] {
        IoTotals::time(profile_.io.committing, [&] {
            confirm_lease();
            journal.add_revocations(records);
            journal.sync();
            journal.compact_if_due(retired_patches());
        });
    });
}

void CommitPipeline::finish_revocations() {
    const auto syncing = profile_.phase(Activity::sync);
    threads_.wait_for_tasks(last_revocation_);
}

/// The `writes` have been made.
void CommitPipeline::sync_transport(Ticket writes) {
    if (files_->transport().sync()) {
        ++profile_.io.syncs;
    }
    synced_writes_ = writes;
}

void CommitPipeline::queue_commit(std::function<void(JournalWriter&)> add_frames) {
    const auto syncing = profile_.phase(Activity::sync);
    JournalWriter& journal = files().journal;
    if (commits_.size() == most_commits_under_way) {
        threads_.wait_for_tasks(commits_.front());
        commits_.pop_front();
    }
    if (chosen_ == Transport::mpiio) {
        rethrow_failure();
        sync_transport(writes_);
    }
    last_commit_ = commits_.emplace_back(threads_.after_writes(
        [this, &journal, writes = writes_, known_complete = known_complete_,
         has_extended = std::exchange(has_extended_, false), add_frames = std::move(add_frames)] {
            IoTotals::time(profile_.io.committing, [&] {
                if (chosen_ != Transport::mpiio &&
                    (is_coherent() || has_extended || synced_writes_ < writes)) {  // A fence may have.
                    sync_transport(writes);
                } else if (files_->applier || chosen_ == Transport::mpiio) {
                    files_->posix.sync();  // for the file's size, its anchor and its patches
                }
                if (files_->applier) {
                    files_->applier->note_synced();
                }
                if (add_frames) {
                    confirm_files();
                    journal.mark().known_complete = known_complete;
                    add_frames(journal);
                    journal.sync();
                    journal.compact_if_due(retired_patches());
                }
            });
        }));
}

void CommitPipeline::commit_alone(RecordList records, std::uint64_t checkpoint) {
    if (!records.empty()) {
        queue_commit([this, records = std::move(records), checkpoint](JournalWriter& journal) {
            if (post_.ranks > 1) {
                journal.confirm_no_sync_failed();
            }
            journal.add(records, {}, checkpoint);
        });
    }
}

void CommitPipeline::commit_part(std::uint64_t checkpoint, RecordList records, std::optional<StepCount> steps,
                                 MetadataCommit metadata) {
    queue_commit([this, checkpoint, records = std::move(records), steps = std::move(steps),
                  metadata = std::move(metadata)](JournalWriter& journal) mutable {
        if (metadata.definitions) {  // Without them, neither the patch nor any later record could be read.
            journal.add(*metadata.definitions, checkpoint, metadata.anchor);
            journal.sync();
        }
        Mark mark = journal.mark();
        mark.earlier_patches = mark.patches;
        for (JournaledPatch& patch : metadata.patches) {
            patch.number = ++mark.patches;
            patch.checkpoint = checkpoint;
            journal.add(patch);
            files_->applier->add(std::move(patch));
        }
        journal.add(records, steps, checkpoint);
        mark.checkpoint = checkpoint;
        journal.mark() = mark;
        journal.write_mark();
        has_unpublished_mark_ = false;
    });
}

void CommitPipeline::sync_values() {
    if (files_) {
        queue_commit({});
    }
}

void CommitPipeline::finish_syncing_values() {
    rethrow_failure();
    if (synced_writes_ < writes_) {
        sync_values();
        finish_commits();
    }
}

void CommitPipeline::finish_commits() {
    const auto syncing = profile_.phase(Activity::sync);
    threads_.wait_for_tasks(last_commit_);
}

void CommitPipeline::note_complete(std::uint64_t checkpoint) {
    known_complete_ = checkpoint;
}

void CommitPipeline::with_patches(std::function<void(PatchApplier&)> change) {
    if (post_.rank == 0) {
        last_commit_ = threads_.after_tasks([this, change = std::move(change)] {
            confirm_lease();
            change(*files_->applier);
        });
    }
}

void CommitPipeline::publish_fence(std::uint64_t fence) {
    if (!is_coherent() && chosen_ == Transport::mpiio) {
        publish_writes();
    }
    threads_.after_writes([this, fence, writes = writes_] {
        if (!is_coherent() && synced_writes_ < writes) {
            IoTotals::time(profile_.io.committing, [&] { sync_transport(writes); });
        }
        files_->journal.mark().fence = fence;
        has_unpublished_mark_ = true;
        if (is_coherent()) {
            publish_mark();
        }
    });
}

Mark CommitPipeline::mark_of(std::size_t committer) {
    if (!is_coherent()) {
        files().journal.file().refresh();
    }
    return files().journal.mark_of(committer);
}

}  // namespace slabio::detail
