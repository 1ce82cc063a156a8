// What the ranks of a session do together: checkpoints, and sharing failures.
#include <algorithm>
#include <cstdio>

#include "support/fail.hpp"
#include "support/spelling.hpp"
#include "writer/session.hpp"

namespace slabio::detail {

namespace {

/// The calls that no rank can serve from within another. One that closes serves `checkpoint`.
constexpr std::array<std::pair<std::uint64_t, const char*>, 6> calls{
    {{wants_plan, "plan"},
     {wants_put_all, "put_all"},
     {wants_reduced, "put_reduced"},
     {wants_step, "next_step"},
     {wants_rewind, "rewind_to_step"},
     {wants_checkpoint | wants_close, "checkpoint or close"}}};

auto calls_in(std::uint64_t intents) {
    std::vector<std::pair<std::uint64_t, const char*>> found;
    std::copy_if(calls.begin(), calls.end(), std::back_inserter(found),
                 [&](auto& call) { return (intents & call.first) != 0; });
    return found;
}

}  // namespace

void Session::warn(std::string_view message) const {
    warn_about(name_, message);
}

/// Runs `work` unless this rank has failed, and keeps its failure.
void Session::attempt(const std::function<void()>& work) {
    try {
        if (!failure_) {
            work();
        }
    } catch (const std::exception&) {
        failure_ = rank_error(comm_.rank());
    }
}

/// Collective. A step that must succeed on all ranks before any goes on. It may communicate only if it
/// follows a meeting or another such step, since a rank that has failed skips it.
void Session::together(const std::function<void()>& work) {
    attempt(work);
    const auto waiting = profile_.phase(Activity::waiting);
    if (const auto error = comm_.first_error(failure_)) {
        end_with(*error);
    }
}

/// Collective. Leaves the file marked open and its journal in place, for a resume.
void Session::end_with(const Error& error) {
    state_ = State::closed;
    failure_ = error;
    release();
    throw Error(error);
}

/// What the other ranks need to know of this one at a meeting.
std::uint64_t Session::condition() {
    const auto when = [](bool holds, std::uint64_t intent) { return holds ? intent : 0; };
    return when(failure_.has_value(), has_failed) | when(store_->recorder().has_unsaved(), has_unsaved) |
           when(store_->router().has_waiting(), has_waiting);
}

/// Collective. Serves the stops that other ranks ask for until it is `intent`'s turn, and makes the stop if
/// `intent` is one. For `wants_reduced` it serves just one. Returns the intents at the last meeting.
std::uint64_t Session::attend(Intent intent) {
    for (;;) {
        std::uint64_t all = 0;
        {
            const auto waiting = profile_.phase(Activity::waiting);
            all = meetings_.meet(
                intent | condition(), [&](auto waited) { warn_of_wait(intent, waited); },
                intent == is_leaving ? std::optional(unwind_wait_) : std::nullopt);
        }
        const std::uint64_t stop = all & (wants_exchange | wants_scheduled);
        const bool out_of_step = stop == 0 && calls_in(all).size() > 1;
        if ((all & (is_leaving | has_failed)) != 0 || out_of_step) {
            break_up(all, intent);
        }
        if (stop == 0 && (all & wants_checkpoint) == 0) {
            return all;
        }
        if (stop == wants_exchange) {
            deliver([&] { store_->exchange(); });
        } else if ((all & has_unsaved) != 0) {
            collective_checkpoint();
        }
        if (stop != 0) {
            plan_.collective_stop_made();
            publish_stops_left();
        } else {
            next_epoch();
        }
        if (intent == wants_reduced || intent == (stop != 0 ? stop : wants_checkpoint)) {
            return all;
        }
    }
}

void Session::warn_of_wait(Intent intent, std::chrono::seconds waited) const {
    std::string place;
    std::string call;
    if (intent == wants_scheduled || intent == wants_exchange) {
        const bool exchange = intent == wants_exchange;
        place = fmt::format("{}checkpoint {} of {}", exchange ? "an exchange before " : "",
                            plan_.checkpoints_reached() + (exchange ? 1 : 0), plan_.checkpoints());
        call =
            "the put of a planned box, or any collective call of this writer. A rank with planned puts left "
            "must not wait for others outside the writer, unless sync.mode is \"independent\"";
    } else {
        call = calls_in(intent).at(0).second;
        place = intent == wants_close ? "the last checkpoint, in close" : call;
        place = intent == wants_checkpoint ? fmt::format("checkpoint() number {}", checkpoint_calls_) : place;
        call += ", or in the puts that come before it";
    }
    warn(fmt::format("rank {} has waited {} s at {}; the other ranks should be in {}", comm_.rank(),
                     waited.count(), place, call));
}

/// Ends the session after a meeting that found a rank leaving, failed or in the wrong call.
void Session::break_up(std::uint64_t all, Intent own) {
    if ((all & is_gone) != 0) {
        if (own != is_leaving) {
            attempt([&] { store_->save_alone(); });
        }
        state_ = State::abandoned;
        publish_stops_left();
        failure_ = Error(ErrorCode::rank_left,
                         own == is_leaving
                             ? "the other ranks did not come in time; the file is abandoned, incomplete"
                             : "an exception made another rank abandon the file; it is incomplete");
        throw Error(*failure_);
    }
    if ((all & has_failed) != 0) {
        const Error cause = comm_.first_error(failure_).value();
        attempt([&] { store_->save_alone(); });
        end_with(cause);
    }
    const auto size = static_cast<std::uint64_t>(comm_.size());
    const auto first = [&](std::uint64_t intents) {
        return comm_.allreduce((own & intents) != 0 ? static_cast<std::uint64_t>(comm_.rank()) : size,
                               MPI_MIN);
    };
    const std::uint64_t leaver = first(is_leaving);
    const auto clash = calls_in(all);
    const std::uint64_t caller = first(clash.empty() ? 0 : clash[0].first);
    finish();
    failure_ = leaver < size
                   ? Error(ErrorCode::rank_left,
                           fmt::format("an exception destroyed the writer of rank {}; the file "
                                       "was closed with all that had been put",
                                       leaver))
                   : Error(ErrorCode::usage, fmt::format("rank {} called {} while another called {}; "
                                                         "the file was closed with all that had been put",
                                                         caller, clash.at(0).second, clash.at(1).second));
    throw Error(*failure_);
}

/// Collective. Runs an exchange, which may write compressed chunks.
void Session::deliver(const std::function<void()>& exchange) {
    together(exchange);
    save_metadata();
}

/// Collective. Records may name new steps and chunks only after this.
void Session::save_metadata() {
    if (store_->file().has_new_metadata()) {
        together([&] { store_->file().flush_metadata(); });
    }
}

void Session::collective_checkpoint(bool always_durable) {
    const bool durable = always_durable || settings_.sync.mode != SyncMode::off;
    deliver([&] {
        store_->exchange();
        if (durable) {
            store_->file().sync();
        }
    });
    if (durable) {
        together([&] { store_->recorder().save_all(); });
    }
}

/// Collective. From here on any rank may plan or overwrite what another has put, so all learn of it.
void Session::next_epoch() {
    Recorder& recorder = store_->recorder();
    recorder.next_epoch();
    if (comm_.size() == 1 || comm_.allreduce(recorder.has_news() ? 1 : 0, MPI_MAX) == 0) {
        return;
    }
    const Bytes merged = comm_.broadcast(comm_.fold(recorder.take_news(), [&](ByteSpan news) {
        Bytes fewer;
        attempt([&] { fewer = recorder.merge_news(news); });
        return fewer;
    }));
    together([&] { recorder.learn(merged); });
}

void Session::checkpoint() {
    check_open();
    ++checkpoint_calls_;
    attend(wants_checkpoint);
}

}  // namespace slabio::detail
