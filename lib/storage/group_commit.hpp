#pragma once

#include <optional>
#include <vector>

#include "storage/file_space.hpp"
#include "storage/record_funnel.hpp"
#include "transport/mpi_file.hpp"

namespace slabio::detail {

/// The checkpoints of all ranks together.
///
/// One rank's records may be about values that others wrote. So each committer syncs its writes, journals its
/// group's records, and moves its mark on; and recovery believes the records once all marks are there. That
/// takes no further call and no message, so a checkpoint counts as soon as the disks are done.
class GroupCommit {
public:
    /// `shared_file` is the collective route's, or null. `steps` are those that the run starts with.
    GroupCommit(Coordinator& coordinator, CommitPipeline& pipeline, FileSpace& space, RecordFunnel& funnel,
                MpiFile* shared_file, StepCount steps, Profile& profile)
        : coordinator_(coordinator),
          pipeline_(pipeline),
          space_(space),
          funnel_(funnel),
          shared_file_(shared_file),
          profile_(profile),
          steps_(std::move(steps)) {
        steps_.rows = space.counted_rows();
    }

    // All ranks call these alike.

    /// Starts a checkpoint of all writes so far, and of the patches that have been made. A failure is kept
    /// for the next agreement. One with new variables is waited for, so that any later record can name them.
    void start(RecordList records, std::optional<StepCount> steps);
    /// Lets other programs see so many steps, once the checkpoints so far are complete.
    void show(std::size_t steps);
    /// Collective. Waits until those are durable, and what is shown is in the file; but unless it `insists`,
    /// that is left for later while a reader asks for a pause.
    void finish(bool insists = false);
    /// Collective, after `finish`. See `PatchApplier::retire_for_good`.
    void retire_patches();
    /// The ranks have found that none has a commit under way.
    void note_all_finished();

    /// After the last `finish`. Waits until the I/O threads have nothing left to do.
    void end_run();

    /// The last checkpoint, unless it is known to be complete; or else 0.
    [[nodiscard]] std::uint64_t under_way() const { return complete_ < started_ ? started_ : 0; }

private:
    std::optional<StepCount> with_counted_rows(std::optional<StepCount> steps);

    Coordinator& coordinator_;
    CommitPipeline& pipeline_;
    FileSpace& space_;
    RecordFunnel& funnel_;
    MpiFile* shared_file_;
    Profile& profile_;
    StepCount steps_;  ///< as last saved; only rank 0's is right
    std::uint64_t started_ = 0;
    std::uint64_t complete_ = 0;
    bool has_had_patches_ = false;
};

}  // namespace slabio::detail
