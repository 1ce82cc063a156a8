#include "writer/sync_points.hpp"

#include <algorithm>
#include <array>

#include "support/fail.hpp"
#include "support/spelling.hpp"

namespace slabio::detail {

namespace {

constexpr std::array<std::pair<Flags, std::string_view>, 9> calls{
    {{wants_plan, "plan"},
     {wants_put_all, "put_all"},
     {wants_reduced, "put_reduced"},
     {wants_step, "next_step"},
     {wants_end_of_step, "end_step"},
     {wants_append, "append"},
     {wants_define, "define or attribute"},
     {wants_rewind, "rewind_to_step"},
     {wants_checkpoint | wants_close, "checkpoint or close"}}};

/// The calls among these flags that no rank can serve from within another, each with its name.
std::vector<std::pair<Flags, std::string_view>> calls_in(Flags flags) {
    std::vector<std::pair<Flags, std::string_view>> found;
    std::ranges::copy_if(calls, std::back_inserter(found),
                         [&](auto& call) { return has(flags, call.first); });
    return found;
}

}  // namespace

SyncPoints::SyncPoints(Parts parts, const SyncSettings& settings, std::string name,
                       std::chrono::milliseconds unwind_wait, std::function<void()> close_file)
    : parts_(parts),
      settings_(settings),
      name_(std::move(name)),
      unwind_wait_(unwind_wait),
      close_file_(std::move(close_file)) {
    parts_.coordinator.warn_after(std::chrono::seconds(settings.warn_after));
}

Flags SyncPoints::join(Flags intent) {
    Coordinator& coordinator = parts_.coordinator;
    DataPath& path = parts_.path;
    Checkpointer& checkpointer = parts_.checkpointer;
    checkpoint_calls_ += has(intent, wants_checkpoint) ? 1U : 0U;
    path.pipeline.allow_mpi(true);
    for (;;) {
        path.mail.pause(false);
        coordinator.attempt([&] {
            path.pipeline.rethrow_failure();
            path.send_all();
        });
        path.exchange();
        const std::optional<Flags> all = coordinator.meet(
            intent | flag_if(checkpointer.is_committing(), is_committing) |
                flag_if(parts_.plan.blocks_left() > 0, has_planned_blocks),
            [&](auto waited) { warn_of_wait(intent, waited); }, Coordinator::Clock::now() + unwind_wait_);
        if (!all) {
            abandon(true);
        }
        if (has(*all, has_failed | is_leaving) || calls_in(*all).size() > 1) {
            break_up(*all, intent);
        }
        if (!has(*all, is_committing)) {
            checkpointer.note_all_finished();
        }
        checkpointer.fence();
        if (has(*all, wants_checkpoint)) {
            make_checkpoint();
        }
        if (has(*all, wants_checkpoint) == has(intent, wants_checkpoint)) {
            return *all;
        }
    }
}

void SyncPoints::make_checkpoint() {
    Checkpointer& checkpointer = parts_.checkpointer;
    checkpointer.ended_steps = parts_.variables.steps();
    if (settings_.mode == SyncMode::off) {
        return;
    }
    if (const std::size_t steps = parts_.variables.steps();
        checkpointer.has_news(steps) || !checkpointer.has_started_all()) {
        checkpointer.make(steps);
        return;
    }
    if (parts_.comm.is_root()) {
        parts_.coordinator.attempt([&] { parts_.path.pipeline.confirm_files(); });
    }
    checkpointer.finish();
}

void SyncPoints::warn_of_wait(Flags intent, std::chrono::seconds waited) const {
    const std::string_view call = calls_in(intent).at(0).second;
    std::string place(has(intent, wants_close) ? "the last checkpoint, in close" : call);
    place = has(intent, wants_checkpoint) ? fmt::format("checkpoint() number {}", checkpoint_calls_) : place;
    warn_about(name_, fmt::format("rank {} has waited {} s at {}; the other ranks should be in {}, or in the "
                                  "puts that come before it",
                                  parts_.comm.rank(), waited.count(), place, call));
}

void SyncPoints::abandon(bool is_the_leaver) {
    if (!is_the_leaver) {
        parts_.coordinator.attempt([&] { parts_.path.save_and_wait(); });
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
        if (comm.allreduce(parts_.path.pipeline.has_failed_sync() ? 1 : 0, MPI_MAX) == 0) {
            coordinator.attempt([&] { parts_.path.save_and_wait(); });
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
    parts_.checkpointer.fence();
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
