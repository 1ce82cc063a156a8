#include "storage/group_commit.hpp"

namespace slabio::detail {

void GroupCommit::start(RecordList records, std::optional<StepCount> steps) {
    if (shared_file_ != nullptr) {
        const auto syncing = profile_.phase(Activity::sync);
        coordinator_.insist([&] { profile_.io.syncs += shared_file_->sync() ? 1 : 0; });
    }
    if (funnel_.is_needed()) {
        // No mark will vouch for what the others have written alone.
        coordinator_.agree_on([&] {
            if (!pipeline_.post().is_committer) {
                pipeline_.finish_syncing_values();
            }
        });
        records = funnel_.collect(std::move(records));
    }
    has_had_patches_ = has_had_patches_ || space_.has_changes();
    std::vector<JournaledPatch> patches = space_.take_patches();
    ++started_;
    if (pipeline_.post().is_committer) {
        coordinator_.attempt(
            [&] { pipeline_.commit_part(started_, std::move(records), steps, std::move(patches)); });
    }
}

void GroupCommit::show(std::size_t steps) {
    if (has_had_patches_) {
        coordinator_.attempt([&] {
            pipeline_.with_patches(
                [steps, last = started_](PatchApplier& patches) { patches.show(steps, last); });
        });
    }
}

void GroupCommit::note_all_finished() {
    if (std::exchange(complete_, started_) == started_) {
        return;
    }
    pipeline_.note_complete(complete_);
    coordinator_.attempt([&] {
        pipeline_.with_patches(
            [complete = complete_](PatchApplier& patches) { patches.note_complete(complete); });
    });
}

void GroupCommit::finish(bool insists) {
    coordinator_.agree_on([&] { pipeline_.finish_commits(); });
    complete_ = started_;
    pipeline_.note_complete(complete_);
    if (has_had_patches_) {
        coordinator_.agree_on([&] {
            pipeline_.with_patches([complete = complete_, insists](PatchApplier& patches) {
                patches.note_complete(complete);
                patches.write_ready(insists);
            });
            pipeline_.finish_commits();
        });
    }
}

void GroupCommit::end_run() {
    pipeline_.with_patches([complete = complete_](PatchApplier& patches) {
        patches.note_complete(complete);
        patches.end_run();
    });
    pipeline_.finish_all();
}

}  // namespace slabio::detail
