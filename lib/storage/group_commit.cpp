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
    MetadataCommit metadata = space_.take_commit();
    ++started_;
    if (pipeline_.post().is_committer) {
        coordinator_.attempt([&] {
            pipeline_.commit_part(started_, std::move(records), with_counted_rows(steps),
                                  std::move(metadata));
        });
    }
    if (space_.has_new_variables()) {
        finish();
        space_.note_all_defined();
    }
}

std::optional<StepCount> GroupCommit::with_counted_rows(std::optional<StepCount> steps) {
    std::map<std::size_t, std::size_t> rows = space_.counted_rows();
    if (pipeline_.post().rank != 0 || (!steps && rows == steps_.rows)) {
        return std::nullopt;
    }
    const bool has_serial = steps_.serial > 0 || !steps_.rows.empty() || !rows.empty();
    const StepCount& count = steps ? *steps : steps_;
    return steps_ = {count.steps, count.epoch, has_serial ? started_ : 0, std::move(rows)};
}

void GroupCommit::retire_patches() {
    coordinator_.agree_on([&] {
        pipeline_.with_patches([](PatchApplier& patches) { patches.retire_for_good(); });
        pipeline_.finish_commits();
    });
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
