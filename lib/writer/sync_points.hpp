#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "journal/plan.hpp"
#include "writer/checkpointer.hpp"

namespace slabio::detail {

/// What a rank brings to a sync point: the call that it is in, and the state that it is in.
enum Intent : Flags {
    wants_checkpoint = first_free_flag,
    wants_plan = first_free_flag << 1U,
    wants_close = first_free_flag << 2U,
    wants_put_all = first_free_flag << 3U,
    wants_step = first_free_flag << 4U,
    wants_rewind = first_free_flag << 5U,
    wants_reduced = first_free_flag << 6U,  ///< it was summoned from a `put_reduced`
    wants_define = first_free_flag << 7U,   ///< or `attribute`
    wants_append = first_free_flag << 8U,
    is_committing = first_free_flag << 9U,
    has_planned_blocks = first_free_flag << 10U,
    is_time_to_save = first_free_flag << 11U,    ///< by rank 0's clock, in `next_step`
    may_be_unfinished = first_free_flag << 12U,  ///< it closes the file though the program has not said to
    wants_end_of_step = first_free_flag << 13U,
};

/// Takes a writer's rank to the sync point that each collective call starts with, and ends the writer if the
/// ranks cannot go on together.
class SyncPoints {
public:
    struct Parts {
        const Communicator& comm;
        Coordinator& coordinator;
        DataPath& path;
        Checkpointer& checkpointer;
        const VariableTable& variables;
        const Plan& plan;
    };

    /// `close_file` is collective, and follows a fence. `name` starts each warning.
    SyncPoints(Parts parts, const SyncSettings& settings, std::string name,
               std::chrono::milliseconds unwind_wait, std::function<void()> close_file);

    /// Collective. Waits until all ranks are in this call, makes a fence, and returns their flags. For
    /// `wants_checkpoint` it makes that too, and so it does for the others if it `wants_close`.
    Flags join(Flags intent);

    /// Whether the ranks failed to close the file together, so that it must wait for MPI_Finalize.
    [[nodiscard]] bool is_abandoned() const { return is_abandoned_; }

private:
    void make_checkpoint();
    void warn_of_wait(Flags intent, std::chrono::seconds waited) const;
    [[noreturn]] void abandon(bool is_the_leaver);
    [[noreturn]] void break_up(Flags all, Flags own);

    Parts parts_;
    SyncSettings settings_;
    std::string name_;
    std::chrono::milliseconds unwind_wait_;
    std::function<void()> close_file_;
    std::size_t checkpoint_calls_ = 0;
    bool is_abandoned_ = false;
};

}  // namespace slabio::detail
