#pragma once

#include <array>
#include <chrono>
#include <string_view>
#include <utility>
#include <vector>

#include "comm/coordinator.hpp"
#include "progress/scheduler.hpp"

namespace slabio::detail {

/// What a rank brings to a sync point: the call that it is in, and the state that it is in.
enum Intent : Flags {
    wants_exchange = first_free_flag,          ///< a scheduled exchange
    wants_scheduled = first_free_flag << 1U,   ///< a scheduled checkpoint
    wants_checkpoint = first_free_flag << 2U,  ///< `Writer::checkpoint`
    wants_plan = first_free_flag << 3U,
    wants_close = first_free_flag << 4U,
    wants_put_all = first_free_flag << 5U,
    wants_step = first_free_flag << 6U,
    wants_rewind = first_free_flag << 7U,
    wants_reduced = first_free_flag << 8U,  ///< it was summoned from a `put_reduced`

    has_unsaved = first_free_flag << 9U,
    has_waiting = first_free_flag << 10U,  ///< puts in its buffer
    is_committing = first_free_flag << 11U,
    has_planned_blocks = first_free_flag << 12U,
    waits_for_disk = first_free_flag << 13U,    ///< its scheduled checkpoint is not one for the background
    has_one_stop_due = first_free_flag << 14U,  ///< it has not reached the next one
    is_time_to_save = first_free_flag << 15U,   ///< by rank 0's clock, in `next_step`

    wants_define = first_free_flag << 16U,  ///< or `attribute`
    wants_append = first_free_flag << 17U,
    may_be_unfinished = first_free_flag << 18U,  ///< it closes the file though the program has not said to
};

/// What all ranks do after a sync point.
enum class Agenda {
    break_up,    ///< a rank has failed or is leaving, or ranks are in calls that do not go together
    meet_again,  ///< a rank has withdrawn
    exchange,    ///< a scheduled one
    scheduled_checkpoint,
    checkpoint,  ///< that the program called for
    own_call,    ///< all are in the same one
};

Agenda agenda_of(Flags all);
/// What a rank asks for that has a stop due.
Flags request_for(const CheckpointScheduler& scheduler);

/// The calls among these flags that no rank can serve from within another, each with its name. One that
/// closes serves `checkpoint`.
std::vector<std::pair<Flags, std::string_view>> calls_in(Flags flags);

/// A time as one of the upper 32 bits, so that a bitwise or keeps the longest, within a factor of two.
Flags pace_flag(std::chrono::steady_clock::duration time);
/// At least the longest of the times among the flags.
std::chrono::milliseconds slowest_pace(Flags all);

}  // namespace slabio::detail
