#pragma once

#include "progress/plan.hpp"
#include "progress/scheduler.hpp"
#include "writer/masks.hpp"

namespace slabio::detail {

/// Makes checkpoints, and starts epochs. When that is to happen is not its concern.
class Checkpointer {
public:
    Checkpointer(const Communicator& comm, Coordinator& coordinator, DataPath& path,
                 CheckpointScheduler& scheduler, const VariableTable& variables, Masks& masks,
                 const Plan& plan)
        : comm_(comm),
          coordinator_(coordinator),
          path_(path),
          scheduler_(scheduler),
          variables_(variables),
          masks_(masks),
          plan_(plan) {}

    /// Starts an independent checkpoint, and waits until it is durable if it `waits`. Never communicates.
    void save_alone(bool waits);

    // These are collective. Until `finish`, they leave the disk to work in the background.

    /// Empties the ranks' buffers, each up to its `cut`.
    void exchange(const Cut& cut = {});
    /// The same for all that waits, with the holes of masked variables: see `Masks::put_holes`. `any_waits`
    /// is whether any rank has anything in its buffer.
    void exchange_finished(bool any_waits, bool is_the_end);
    /// While nothing waits: see `Masks::fill_holes`.
    void prepare_to_show();
    /// Starts a checkpoint of what has been exchanged up to there, and of the metadata as it is.
    void start(const Cut& cut = {});
    void start_with_patches_so_far(const Cut& cut = {});
    /// The same without records, and also if there are to be no checkpoints.
    void start_for_metadata();
    /// Waits until all checkpoints are durable. If it `shows_steps`, other programs then see all that there
    /// are.
    void finish(bool shows_steps);

    /// While nothing waits. From here on any rank may plan, read or overwrite what another has put, so all
    /// learn of it.
    void next_epoch();
    /// The exchange, if `any_waits`, and then that.
    void end_epoch(bool any_waits);

private:
    void share_coverage();
    Masks::Planned share_plans(bool is_the_end);

    const Communicator& comm_;
    Coordinator& coordinator_;
    DataPath& path_;
    CheckpointScheduler& scheduler_;
    const VariableTable& variables_;
    Masks& masks_;
    const Plan& plan_;
};

}  // namespace slabio::detail
