#pragma once

#include "progress/scheduler.hpp"
#include "writer/data_path.hpp"

namespace slabio::detail {

/// Makes checkpoints, and starts epochs. When that is to happen is not its concern.
class Checkpointer {
public:
    Checkpointer(const Communicator& comm, Coordinator& coordinator, DataPath& path,
                 CheckpointScheduler& scheduler, const VariableTable& variables)
        : comm_(comm), coordinator_(coordinator), path_(path), scheduler_(scheduler), variables_(variables) {}

    /// Starts an independent checkpoint, and waits until it is durable if it `waits`. Never communicates.
    void save_alone(bool waits);

    // These are collective. Until `finish`, they leave the disk to work in the background.

    /// Empties the ranks' buffers, each up to its `cut`.
    void exchange(const Cut& cut = {});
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

private:
    const Communicator& comm_;
    Coordinator& coordinator_;
    DataPath& path_;
    CheckpointScheduler& scheduler_;
    const VariableTable& variables_;
};

}  // namespace slabio::detail
