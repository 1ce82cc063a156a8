#pragma once

#include <functional>
#include <string>

#include "progress/plan.hpp"
#include "writer/agenda.hpp"
#include "writer/checkpointer.hpp"

namespace slabio::detail {

/// Takes a writer's rank to its sync points, and does there what the ranks have asked for.
///
/// A stop of the schedule needs all ranks at once, but they reach it at different times. One that is early
/// withdraws after a short wait and goes on computing, with the stop's fragments in its buffer. Once all have
/// reached the stop, each waits for the others in its next planned put, for about as long as a block takes.
class SyncPoints {
public:
    struct Parts {
        const Communicator& comm;
        Coordinator& coordinator;
        DataPath& path;
        Checkpointer& checkpointer;
        CheckpointScheduler& scheduler;
        const Plan& plan;
    };

    /// `close_file` is collective. `name` starts each warning.
    SyncPoints(Parts parts, const SyncSettings& settings, std::string name,
               std::chrono::milliseconds unwind_wait, std::function<void()> close_file);

    /// Collective. Serves the stops that other ranks ask for until all are in this call, and returns their
    /// flags then. For `wants_checkpoint` it makes that, and for `wants_reduced` it attends just one sync
    /// point.
    Flags join(Flags intent);

    /// At the start of a planned put.
    void note_block_done();
    /// At its end. Makes the checkpoint that falls on it, and the stops that are due, as far as the other
    /// ranks are there for them.
    void after_planned_put();
    /// Counts a planned block whose stops one checkpoint will stand in for.
    void skip_block() { static_cast<void>(parts_.scheduler.count_block(cut_here())); }

    /// Whether the ranks failed to close the file together, so that it must wait for MPI_Finalize.
    [[nodiscard]] bool is_abandoned() const { return is_abandoned_; }

private:
    using Clock = Coordinator::Clock;

    [[nodiscard]] Cut cut_here() const;
    [[nodiscard]] Flags state(const Cut& cut);
    [[nodiscard]] bool is_short_of_room() const;
    [[nodiscard]] bool waits_at_stops() const;
    [[nodiscard]] std::optional<Clock::time_point> deadline(bool has_just_reached) const;
    void make_due_stops(bool has_just_reached);
    Agenda serve(Flags all, Flags own);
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
    bool may_stay_ =
        true;  ///< until that was in vain, as it is where the ranks meet elsewhere after each put

    Clock::time_point block_begun_ = Clock::now();
    Clock::duration last_block_{};
    Clock::duration longest_block_{};  ///< since the one before the last stop
    /// If all ranks are known to have reached the next stop: how long the slowest takes for a block.
    std::optional<std::chrono::milliseconds> pace_of_all_;
    // These two are since the last stop.
    std::optional<std::chrono::milliseconds> first_pace_;
    Clock::duration waited_in_vain_{};
};

}  // namespace slabio::detail
