#include "writer/sync_points.hpp"

#include <algorithm>

#include "support/fail.hpp"
#include "support/spelling.hpp"

namespace slabio::detail {

SyncPoints::SyncPoints(Parts parts, const SyncSettings& settings, std::string name,
                       std::chrono::milliseconds unwind_wait, std::function<void()> close_file)
    : parts_(parts),
      settings_(settings),
      name_(std::move(name)),
      unwind_wait_(unwind_wait),
      close_file_(std::move(close_file)) {
    parts_.coordinator.warn_after(std::chrono::seconds(settings.warn_after));
}

Cut SyncPoints::cut_here() const {
    return {parts_.path.router->buffer().position(), parts_.path.recorder.position()};
}

/// What the other ranks need to know of this one.
Flags SyncPoints::state(const Cut& cut) {
    DataPath& path = parts_.path;
    parts_.coordinator.attempt([&] { path.pipeline.rethrow_failure(); });
    return flag_if(path.recorder.has_unsaved(cut.records) || path.space.has_changes(), has_unsaved) |
           flag_if(path.router->has_waiting(cut.fragments), has_waiting) |
           flag_if(!path.pipeline.has_finished_commits(), is_committing) |
           flag_if(parts_.plan.blocks_left() > 0, has_planned_blocks);
}

Flags SyncPoints::join(Flags intent) {
    Coordinator& coordinator = parts_.coordinator;
    checkpoint_calls_ += has(intent, wants_checkpoint) ? 1U : 0U;
    for (;;) {
        if (!coordinator.is_at_sync_point()) {
            coordinator.arrive(intent | state({}));
        }
        const std::optional<Flags> all = coordinator.await(
            [&](auto waited) { warn_of_wait(intent, waited); },
            has(intent, is_leaving) ? std::optional(Clock::now() + unwind_wait_) : std::nullopt);
        if (!all) {
            coordinator.leave();
            abandon(true);
        }
        const Agenda agenda = serve(*all, intent);
        if (agenda == Agenda::own_call || has(intent, wants_reduced) ||
            (agenda == Agenda::checkpoint && has(intent, wants_checkpoint))) {
            block_begun_ = Clock::now();
            return *all;
        }
    }
}

/// Collective, unless the agenda is to meet again.
Agenda SyncPoints::serve(Flags all, Flags own) {
    auto& [comm, coordinator, path, checkpointer, scheduler, plan] = parts_;
    const Agenda agenda = agenda_of(all);
    if (agenda == Agenda::break_up) {
        break_up(all, own);
    }
    if (agenda == Agenda::meet_again) {
        return agenda;
    }
    // Nothing was started after the flags were given, since a rank that went on would have withdrawn.
    if (!has(all, is_committing)) {
        path.commits.note_all_finished();
    }
    if (agenda == Agenda::own_call) {
        return agenda;
    }
    const Cut cut = has(own, wants_exchange | wants_scheduled) ? scheduler.due().front().cut : Cut();
    if (has(all, has_waiting)) {
        checkpointer.exchange(cut);
    }
    if (agenda != Agenda::exchange && settings_.mode != SyncMode::off) {
        if (agenda == Agenda::checkpoint) {
            checkpointer.prepare_to_show();
        }
        if (has(all, has_unsaved)) {
            checkpointer.start(cut);
        } else if (agenda == Agenda::checkpoint && comm.is_root()) {
            coordinator.attempt([&] { parts_.path.pipeline.confirm_files(); });
        }
        if (agenda == Agenda::checkpoint || has(all, waits_for_disk)) {
            checkpointer.finish(agenda == Agenda::checkpoint);
        }
    }
    if (agenda == Agenda::checkpoint) {
        checkpointer.next_epoch();
    } else {
        scheduler.note_stop_made();
        longest_block_ = last_block_;
        waited_in_vain_ = {};
        first_pace_.reset();
    }
    pace_of_all_.reset();
    return agenda;
}

void SyncPoints::note_block_done() {
    last_block_ = Clock::now() - block_begun_;
    longest_block_ = std::max(longest_block_, last_block_);
}

/// The next block might not fit beside those that wait for the other ranks.
bool SyncPoints::is_short_of_room() const {
    const FragmentBuffer& buffer = parts_.path.router->buffer();
    return !buffer.empty() &&
           buffer.free_bytes() < parts_.plan.largest_buffered_bytes() + buffer.capacity() / 16;
}

bool SyncPoints::waits_at_stops() const {
    return settings_.background == Background::off || parts_.scheduler.is_at_end();
}

/// Until when this rank waits for the others at its next stop; nothing if for as long as it takes. Once all
/// have reached the stop, a wait has an end even without room, since they may be waiting for this rank
/// elsewhere.
std::optional<SyncPoints::Clock::time_point> SyncPoints::deadline(bool has_just_reached) const {
    const Clock::time_point now = Clock::now();
    if (waits_at_stops() || (is_short_of_room() && !pace_of_all_)) {
        return std::nullopt;
    }
    if (pace_of_all_) {
        // A wait in vain may hold up the others, and so slow their pace. Such waits get a tenth of the time.
        const Clock::duration patience = parts_.scheduler.patience(now);
        const Clock::duration allowance = 2 * first_pace_.value() + 5 * patience - waited_in_vain_;
        return now + std::min<Clock::duration>(2 * *pace_of_all_ + 2 * patience, allowance);
    }
    return now + (has_just_reached ? parts_.scheduler.patience(now) : Clock::duration());
}

void SyncPoints::make_due_stops(bool has_just_reached) {
    auto& [comm, coordinator, path, checkpointer, scheduler, plan] = parts_;
    for (bool has_stayed = false; !scheduler.due().empty(); has_just_reached = false) {
        const auto until = deadline(has_just_reached && scheduler.due().size() == 1);
        const Flags request = request_for(scheduler);
        const bool arrives = !coordinator.is_at_sync_point();
        if (arrives) {
            const bool is_last = scheduler.is_at_end() && scheduler.due().size() == 1;
            coordinator.arrive(request | state(scheduler.due().front().cut) | pace_flag(longest_block_) |
                               flag_if(until.has_value(), may_withdraw) |
                               flag_if(is_last || settings_.background == Background::off, waits_for_disk));
        }
        const bool knew_all_had_reached = pace_of_all_.has_value();
        const Clock::time_point begun = Clock::now();
        const std::optional<Flags> all =
            coordinator.await([&](auto waited) { warn_of_wait(request, waited); }, until);
        if (!all && has_stayed) {
            may_stay_ = false;
            return;
        }
        if (!all) {
            waited_in_vain_ += knew_all_had_reached ? Clock::now() - begun : Clock::duration();
            pace_of_all_.reset();
            return;
        }
        const bool is_made = serve(*all, request) != Agenda::meet_again;
        // One that was summoned here may be far from the stop.
        if (!has(*all, wants_reduced | flag_if(is_made, has_one_stop_due))) {
            pace_of_all_ = slowest_pace(*all);
            first_pace_ = first_pace_.value_or(*pace_of_all_);
        }
        // The rank that withdrew is computing, or may be waiting for this one in a call of the program's own.
        // The rank with the longest blocks loses least by waiting for the others' next puts, so it stays.
        const bool has_missed_one =
            !is_made && arrives && !knew_all_had_reached && until && !is_short_of_room();
        has_stayed = has_missed_one && may_stay_ && pace_of_all_ &&
                     *pace_of_all_ <= slowest_pace(pace_flag(longest_block_));
        if (has_missed_one && !has_stayed) {
            return;
        }
    }
}

void SyncPoints::after_planned_put() {
    auto& [comm, coordinator, path, checkpointer, scheduler, plan] = parts_;
    const std::size_t reached = scheduler.checkpoints_reached();
    const std::size_t due = scheduler.due().size();
    const bool is_independent = scheduler.count_block(cut_here());
    const bool has_reached_checkpoint = scheduler.checkpoints_reached() > reached;
    make_due_stops(scheduler.due().size() > due);
    // A rank that goes on with nothing in its buffer has written its blocks by itself, and need not wait to
    // save them.
    if (is_independent ||
        (has_reached_checkpoint && !scheduler.due().empty() && !path.router->has_waiting())) {
        coordinator.attempt([&] { parts_.checkpointer.save_alone(waits_at_stops()); });
    }
    coordinator.throw_if_failed();
    block_begun_ = Clock::now();
}

void SyncPoints::warn_of_wait(Flags intent, std::chrono::seconds waited) const {
    std::string place;
    std::string call;
    if (has(intent, wants_scheduled | wants_exchange)) {
        place = fmt::format("{}checkpoint {} of {}", has(intent, wants_exchange) ? "an exchange before " : "",
                            parts_.scheduler.due().front().checkpoint, parts_.scheduler.checkpoints());
        call =
            "the put of a planned box, or any collective call of this writer. A rank with planned puts left "
            "must not wait for others outside the writer, unless sync.mode is \"independent\"";
    } else {
        call = calls_in(intent).at(0).second;
        place = has(intent, wants_close) ? "the last checkpoint, in close" : call;
        place =
            has(intent, wants_checkpoint) ? fmt::format("checkpoint() number {}", checkpoint_calls_) : place;
        call += ", or in the puts that come before it";
    }
    warn_about(name_, fmt::format("rank {} has waited {} s at {}; the other ranks should be in {}",
                                  parts_.comm.rank(), waited.count(), place, call));
}

void SyncPoints::abandon(bool is_the_leaver) {
    if (!is_the_leaver) {
        parts_.coordinator.attempt([&] { parts_.checkpointer.save_alone(true); });
    }
    is_abandoned_ = true;
    parts_.coordinator.end_with(Error(
        ErrorCode::rank_left, is_the_leaver
                                  ? "the other ranks did not come in time; the file is abandoned, incomplete"
                                  : "an exception made another rank abandon the file; it is incomplete"));
}

/// Ends the writer after a sync point that found a rank leaving, failed or in the wrong call.
void SyncPoints::break_up(Flags all, Flags own) {
    const Communicator& comm = parts_.comm;
    Coordinator& coordinator = parts_.coordinator;
    if (has(all, is_gone)) {
        abandon(has(own, is_leaving));
    }
    if (has(all, has_failed)) {
        const Error cause = coordinator.first_error();
        parts_.path.order.learn_who_has_failed(coordinator.failure().has_value());
        if (comm.allreduce(parts_.path.pipeline.has_failed_sync() ? 1 : 0, MPI_MAX) == 0) {
            coordinator.attempt([&] { parts_.checkpointer.save_alone(true); });
        }
        coordinator.end_with(cause);
    }
    const auto size = static_cast<std::uint64_t>(comm.size());
    const auto first = [&](Flags intents) {
        return comm.allreduce(has(own, intents) ? static_cast<std::uint64_t>(comm.rank()) : size, MPI_MIN);
    };
    const std::uint64_t leaver = first(is_leaving);
    const auto clash = calls_in(all);
    const std::uint64_t caller = first(clash.empty() ? 0 : clash[0].first);
    close_file_();
    coordinator.end_with(
        leaver < size
            ? Error(ErrorCode::rank_left, fmt::format("an exception destroyed the writer of rank {}; the "
                                                      "file was closed with all that had been put",
                                                      leaver))
            : Error(ErrorCode::usage, fmt::format("rank {} called {} while another called {}; the file was "
                                                  "closed with all that had been put",
                                                  caller, clash.at(0).second, clash.at(1).second)));
}

}  // namespace slabio::detail
