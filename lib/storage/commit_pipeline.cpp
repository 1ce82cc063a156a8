#include "storage/commit_pipeline.hpp"

#include <algorithm>

#include "support/fail.hpp"
#include "support/notation.hpp"
#include "support/paths.hpp"
#include "support/status.hpp"

namespace slabio::detail {
namespace {

/// A program that checkpoints faster than its disk waits once so many are under way.
constexpr std::size_t most_commits_under_way = 4;
/// Until the file is synced, patches and logged values pile up.
constexpr std::size_t most_commits_without_sync = 32;

}  // namespace

struct CommitPipeline::Commit {
    std::optional<std::uint64_t> checkpoint{};  ///< nothing if the mark stays
    MetadataCommit metadata{};
    bool syncs_values = true;
    bool overwrites = false;
    bool is_last = false;
    Logged logged{};
    std::optional<Written> written{};  ///< if the program's thread has synced the values
    Ticket writes = 0;
};

CommitPipeline::CommitPipeline(const Destination& destination, const std::shared_ptr<PosixFile>& file,
                               Seat seat, const RecordedTable& table, const Settings& settings,
                               Profile& profile)
    : destination_(destination),
      seat_(seat),
      table_(table),
      settings_(settings),
      profile_(profile),
      chosen_(choose_transport(settings.write, destination.file_system, !destination.driver_prefix.empty())),
      held_(destination, file),
      threads_([this] { tell_of_failure(); },
               [this] { return seat_.rank == 0 && (confirm_lease(), files_->applier->do_what_is_ready()); },
               [this] { files_->transport().settle(); }) {
    if (seat_.is_committer()) {
        files();
    }
    if (destination.has_unsynced_name) {
        threads_.after_tasks([this] { sync_directory_of(held_.file->present_path()); });
    }
}

RunFiles& CommitPipeline::files() {
    if (!files_) {
        confirm_lease();
        files_ = std::make_unique<RunFiles>(destination_, held_, seat_, chosen_, table_, settings_);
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
        try_to([&] {
            files().journal.tell_of_failed_sync(
                message.substr(colon == std::string_view::npos ? 0 : colon + 2));
        });
    };
}

void CommitPipeline::give_up(const Error& cause) {
    try_to([&] { threads_.after_tasks([cause] { throw cause; }); });
}

/// For the ranks that wait to read what this one holds.
void CommitPipeline::tell_of_failure() {
    try {
        rethrow_failure();
    } catch (const std::exception& cause) {
        if (seat_.is_committer()) {
            confirm_lease();
            auto& text = files_->journal.mark().failure;
            std::string_view(cause.what()).copy(text.data(), text.size() - 1);
            files_->journal.write_mark();
            files_->journal.flush();
        }
    }
}

CommitPipeline::Ticket CommitPipeline::write(Run bytes, Haste haste, std::function<void()> work) {
    const auto writing = profile_.phase(Activity::writing);
    files();
    IoThreads::Work whole = [this, work = std::move(work), notation = Speaking::now()] {
        const Speaking speaking(notation);
        confirm_lease();
        IoTotals::time(profile_.io.writing, work);
    };
    if (haste == Haste::needs_this_thread) {
        finish_writes();
        threads_.wait_for_barrier();
    }
    const bool is_quick = haste == Haste::quick && is_local(destination_.file_system) &&
                          destination_.is_coherent && settings_.sync.background != Background::on;
    const std::size_t end = bytes.start + bytes.length;
    return is_quick || haste == Haste::needs_this_thread
               ? threads_.write_here_if_idle(bytes.start, end, std::move(whole))
               : threads_.write(bytes.start, end, std::move(whole));
}

void CommitPipeline::note_written(std::span<const Record> records, const ChunkRun& place,
                                  std::span<const SharedBundle> bundles) {
    const std::lock_guard lock(written_mutex_);
    for (const Record& record : records) {
        written_.records.try_emplace(condition_for(record.variable), table_)
            .first->second.add(record, &place);
    }
    if (records.empty() && place.compressed_bytes > 0) {
        written_.places.push_back(place);
    }
    written_.bundles.insert(written_.bundles.end(), bundles.begin(), bundles.end());
    written_records_ += records.size();
}

SharedBundle CommitPipeline::log(std::span<const Parcel> parcels) {
    auto [bundle, work] = journal().log().append(parcels);
    profile_.counts.logged.add(bundle->value_bytes);
    constexpr Run beyond_the_file{INT64_MAX, 1};  // so that the log's writes keep their order
    write(beyond_the_file, bundle->value_bytes <= page_bytes ? Haste::quick : Haste::none, std::move(work));
    if (logged_.size() == logged_.capacity()) {
        std::erase_if(logged_, [](const auto& each) { return each.second.expired(); });
        logged_.reserve(2 * logged_.size());
    }
    logged_.emplace_back(
        condition_for(
            std::ranges::max_element(parcels, {}, [](const Parcel& each) { return each.record.variable; })
                ->record.variable),
        bundle);
    return bundle;
}

void CommitPipeline::finish_writes(Ticket last) {
    const auto writing = profile_.phase(Activity::writing);
    threads_.wait_for_writes(std::min(last, threads_.writes_queued()));
}

void CommitPipeline::wait_for_progress(std::chrono::microseconds most) {
    const auto writing = profile_.phase(Activity::writing);
    threads_.wait_for_progress(most);
    rethrow_failure();
}

/// The `writes` have been made.
void CommitPipeline::sync_transport(Ticket writes, bool through_mpi) {
    bool has_synced = (!has_mpi_transport() || through_mpi) && files_->transport().sync();
    has_synced = (has_mpi_transport() && files_->posix.sync()) || has_synced;
    profile_.io.syncs += has_synced ? 1 : 0;
    synced_writes_ = std::max<Ticket>(synced_writes_, writes);
}

void CommitPipeline::publish_writes() {
    finish_writes();
    if (!has_published(writes_queued())) {
        finish_commits();
        const auto syncing = profile_.phase(Activity::sync);
        sync_transport(writes_queued(), uses_mpi());
    }
}

void CommitPipeline::announce(std::uint64_t fence, std::uint64_t batches) {
    if (uses_mpi()) {
        publish_writes();
    }
    threads_.after_writes([this, fence, batches, writes = writes_queued()] {
        confirm_lease();
        if (!has_published(writes)) {
            sync_transport(writes, false);
        }
        files_->journal.mark().fence = fence;
        files_->journal.mark().batches = batches;
        files_->journal.write_mark();
        if (!destination_.is_coherent) {
            files_->journal.flush();
        }
    });
}

void CommitPipeline::catch_up_with_news() {
    if (std::exchange(has_news_, false)) {
        publish_writes();  // A page that is waiting to be written would stay, with its stale parts.
        posix().file().refresh();
    }
}

Mark CommitPipeline::mark_of(std::size_t committer) {
    if (!destination_.is_coherent) {
        journal().file().refresh();
    }
    return journal().mark_of(committer);
}

CommitPipeline::Ticket CommitPipeline::commit(std::uint64_t checkpoint, MetadataCommit metadata,
                                              bool is_logged) {
    // Rank 0 soon syncs the patch that shows the values, which on one machine syncs those too.
    const bool syncs = !is_logged || has_extended_ || is_closing_ || !destination_.is_coherent ||
                       (seat_.rank > 0 && !is_local(destination_.file_system)) ||
                       commits_without_sync_ == most_commits_without_sync;
    return queue({checkpoint, std::move(metadata), syncs, false, is_closing_});
}

void CommitPipeline::commit_values(bool overwrites) {
    queue({.syncs_values = may_call_mpi_ || !has_mpi_transport(), .overwrites = overwrites});
}

CommitPipeline::Ticket CommitPipeline::queue(Commit commit) {
    const auto syncing = profile_.phase(Activity::sync);
    files();
    if (commits_.size() == most_commits_under_way) {
        threads_.wait_for_tasks(commits_.front());
        commits_.pop_front();
    }
    commits_without_sync_ = commit.syncs_values ? 0 : commits_without_sync_ + 1;
    has_extended_ = has_extended_ && !commit.syncs_values;
    commit.logged = std::exchange(logged_, {});
    commit.writes = writes_queued();
    if (uses_mpi() && commit.syncs_values) {
        finish_commits();
        finish_writes();
        sync_transport(commit.writes, true);
        commit.written = take_written();
    }
    const bool is_barrier = commit.overwrites;
    IoThreads::Work task = [this, own = std::make_shared<Commit>(std::move(commit))] {
        IoTotals::time(profile_.io.committing, [&] { carry_out(*own); });
    };
    last_commit_ =
        is_barrier ? threads_.between_writes(std::move(task)) : threads_.after_writes(std::move(task));
    return commits_.emplace_back(last_commit_);
}

CommitPipeline::Written CommitPipeline::take_written() {
    const std::lock_guard lock(written_mutex_);
    written_records_ = 0;
    return std::exchange(written_, {});
}

void CommitPipeline::carry_out(Commit& commit) {
    JournalWriter& journal = files_->journal;
    if (commit.syncs_values) {
        if (!commit.written) {
            commit.written = take_written();
        }
        sync_transport(commit.writes, false);
        if (files_->applier) {
            files_->applier->note_synced();
        }
    }
    confirm_files();
    if (seat_.ranks > 1) {
        journal.confirm_no_sync_failed();
    }
    journal_values(commit);
    if (commit.overwrites) {
        journal.announce_overwrites();
    }
    if (commit.checkpoint && seat_.is_committer()) {
        journal_metadata(commit);
    }
    if (!commit.is_last) {
        journal.sync();
        journal.compact_if_due(retired_patches(), defined_at_.empty() ? 0 : defined_at_.back());
    }
}

void CommitPipeline::journal_values(Commit& commit) {
    JournalWriter& journal = files_->journal;
    if (commit.metadata.repeats_steps) {
        journal.add({}, 0, [](EntryWriter& entries) { entries.add(RepeatedSteps()); });
    }
    std::map<std::uint64_t, std::vector<SharedBundle>> bundles;
    for (const auto& [condition, each] : commit.logged) {
        if (SharedBundle bundle = each.lock()) {
            bundles[condition].push_back(std::move(bundle));
        }
    }
    for (const auto& [condition, some] : bundles) {
        journal.add(some, condition);
    }
    for (const auto& [condition, records] :
         (commit.written ? *commit.written : commit.written.emplace()).records) {
        journal.add(records, condition);
    }
    for (const ChunkRun& place : commit.written->places) {
        journal.add({}, condition_for(place.variable), [&](EntryWriter& entries) { entries.add(place); });
    }
    for (const AppendedRows& rows : commit.metadata.appended) {
        journal.add({}, condition_for(rows.variable), [&](EntryWriter& entries) { entries.add(rows); });
    }
}

/// And the mark.
void CommitPipeline::journal_metadata(Commit& commit) {
    JournalWriter& journal = files_->journal;
    MetadataCommit& metadata = commit.metadata;
    for (const auto& [checkpoint, definitions] : metadata.definitions) {
        journal.add(definitions, checkpoint, metadata.anchor);
    }
    if (!metadata.definitions
             .empty()) {  // Without them, neither the patch nor any later record could be read.
        journal.sync();
    }
    Mark mark = journal.mark();
    mark.earlier_patches = mark.patches;
    for (JournaledPatch& patch : metadata.patches) {
        patch.number = ++mark.patches;
        journal.add(patch);
        files_->applier->add(std::move(patch));
    }
    if (metadata.count) {
        RecordList revocations(table_);
        std::ranges::for_each(metadata.revocations, [&](const Record& each) { revocations.add(each); });
        journal.add(revocations, metadata.count_checkpoint,
                    [&](EntryWriter& entries) { entries.add(*metadata.count); });
    }
    if (!metadata.revocations.empty()) {
        journal.announce_overwrites();
    }
    mark.skipped = commit.checkpoint.value() - mark.checkpoint - 1;
    mark.checkpoint = *commit.checkpoint;
    std::tie(mark.fence, mark.batches) = metadata.announcement.value_or(std::pair(mark.fence, mark.batches));
    mark.saved_batches = std::max(mark.saved_batches, metadata.saved_batches);
    mark.known_complete = known_complete_;
    journal.mark() = mark;
    journal.write_mark();
}

void CommitPipeline::finish_commits() {
    const auto syncing = profile_.phase(Activity::sync);
    threads_.wait_for_tasks(threads_.tasks_queued());
}

void CommitPipeline::with_patches(std::function<void(PatchApplier&)> change) {
    if (seat_.rank == 0) {
        threads_.after_tasks([this, change = std::move(change)] {
            confirm_lease();
            change(*files_->applier);
        });
    }
}

}  // namespace slabio::detail
