#pragma once

#include <functional>

#include "journal/plan.hpp"
#include "writer/data_path.hpp"
#include "writer/masks.hpp"

namespace slabio::detail {

/// What the ranks do together with their values: fences and checkpoints. When that is to happen is not its
/// concern. All its functions are collective.
class Checkpointer {
public:
    Checkpointer(const Communicator& comm, Coordinator& coordinator, DataPath& path,
                 const VariableTable& variables, Masks& masks, const Plan& plan, bool follows_a_kill);

    /// Afterwards each parcel is with its tile's owner, every rank knows what all have put, and whatever
    /// follows is later. It leaves the disk to work in the background.
    void fence();
    /// After a fence: puts the holes of masked variables (see `Masks::put_holes`), and fences again.
    /// `any_plans` is whether any rank has planned blocks left.
    void finish_masks(bool is_the_end, bool any_plans);

    // These follow a fence.

    /// Whether anything was put or defined since the last checkpoint that `write_all` began, or would count
    /// anew with so many `steps`.
    [[nodiscard]] bool has_news(std::size_t steps) const;
    /// Has all tiles written, and makes a patch that shows them to other programs, with so many `steps`. If
    /// it `cuts`, the file loses any later steps and rows. A `count` must follow.
    void write_all(std::size_t steps, bool cuts = false);
    /// Makes a checkpoint, in which so many `steps` and all rows count. Each rank's next save is its part in
    /// that. Rank 0 adds the `revocations`.
    void count(std::size_t steps, std::vector<Record> revocations = {});
    /// The same, for the definitions so far, and with no new count.
    void save_definitions();
    /// Starts that save now.
    void start();
    /// Waits until all checkpoints that were started are durable, and their patches are in the file; but
    /// unless it `insists`, that is left for later while a reader asks for a pause.
    void finish(bool insists = false);
    /// All four.
    void make(std::size_t steps, bool insists = false);

    /// Gives the cells of some boxes that are not written the fill value, in each tile that has any. `choose`
    /// calls its argument for each box, alike on all ranks.
    using FillBox = std::function<void(std::size_t variable, const Box& box)>;
    void fill(const std::function<void(const FillBox&)>& choose);

    /// Whether no checkpoint waits for the ranks' next saves.
    [[nodiscard]] bool has_started_all() const { return started_ == path_.checkpoint; }
    /// Whether `finish` has nothing to do.
    [[nodiscard]] bool has_finished_all() const { return complete_ == path_.checkpoint && !has_patches_; }
    /// Not collective. Whether this rank's part in the last checkpoint is still to be done.
    [[nodiscard]] bool is_committing() const;
    /// The ranks have found that none is.
    void note_all_finished();
    /// In place of `start` and `finish`, for the last checkpoint. Its values are durable then, and its patch
    /// waits.
    void save_last();
    /// After that. Then no rank but rank 0 touches the file or the journal any more. That gets the changes
    /// which the file lacks.
    Patch end_run();

    std::size_t ended_steps;  ///< by the program's calls, whether or not they are saved

private:
    void share_coverage(bool forgets_maps);
    Masks::Planned share_plans(bool is_the_end);
    Flags finish_compressed();
    void publish();
    void await_commits();
    void flush();
    void for_each_early_box(std::size_t steps, const FillBox& visit) const;
    void fill_what_will_show(std::size_t steps);
    [[nodiscard]] StepCount count_of(std::size_t steps) const;

    const Communicator& comm_;
    Coordinator& coordinator_;
    DataPath& path_;
    const VariableTable& variables_;
    Masks& masks_;
    const Plan& plan_;
    bool has_puts_ = false;  ///< of any rank, since the last `write_all`
    bool is_taking_over_;
    StepCount counted_;  ///< as last saved
    std::uint64_t started_ = 0;
    std::uint64_t complete_ = 0;  ///< the last checkpoint that is known to be
    std::uint64_t batches_ = 0;   ///< that this rank had sent at the last checkpoint
    bool has_patches_ = false;    ///< since the last `finish`
};

}  // namespace slabio::detail
