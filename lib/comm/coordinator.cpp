#include "comm/coordinator.hpp"

#include <algorithm>

#include "comm/communicator.hpp"
#include "comm/mpi_call.hpp"

namespace slabio::detail {

void Coordinator::start(Flags own) {
    Reduction& reduction = reductions_.emplace_back(Reduction{own});
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &reduction.flags, 1, MPI_UINT64_T, MPI_BOR, comm_.handle(),
                             &reduction.request));
}

std::optional<Flags> Coordinator::result() {
    if (!is_done({&reductions_.front().request, 1})) {
        return std::nullopt;
    }
    const Flags all = reductions_.front().flags;
    reductions_.pop_front();
    return all;
}

std::optional<Flags> Coordinator::meet(Flags own, const Warn& warn, Clock::time_point deadline) {
    // MPI moves a reduction on only a step at a time, so one look does not find that the others are there.
    constexpr int least_looks = 16;
    const bool may_go = has(own, is_leaving);
    start(own | flag_if(failure().has_value(), has_failed));
    int looks = 0;
    std::optional<Flags> all;
    wait_until(
        [&] {
            if (!may_go) {  // A rank that may yet go must not call others here, and leave them waiting.
                handshake_.summon_callers(sync_points_ + 1);
            }
            return (all = result()) || (may_go && ++looks >= least_looks && Clock::now() >= deadline);
        },
        may_go ? Warn() : warn);
    ++sync_points_;
    if (all && !has(*all, is_leaving)) {
        return all;
    }
    start(flag_if(!all, is_gone));
    std::optional<Flags> absences;
    wait_until([&] { return !all || (absences = result()); }, {});
    return all ? std::optional(*all | absences.value()) : std::nullopt;
}

void Coordinator::close() {
    for (Reduction& reduction : reductions_) {
        poll_until([&] { return handshake_.summon_callers(UINT64_MAX), is_done({&reduction.request, 1}); });
    }
    comm_.free();
}

void Coordinator::wait_until(const std::function<bool()>& is_over, const Warn& warn) {
    using namespace std::chrono;
    const auto waiting = profile_.phase(Activity::waiting);
    const auto start = Clock::now();
    const auto waited = [&] { return duration_cast<milliseconds>(Clock::now() - start); };
    const bool warns = warn && unusual_wait_ != milliseconds::zero();
    for (Backoff backoff; !is_over();) {
        if (while_waiting()) {
            backoff = {};
        } else {
            backoff.pause();
        }
        if (warns && waited() >= unusual_wait_) {
            warn(duration_cast<seconds>(waited()));
            unusual_wait_ = 2 * waited();
        }
    }
    unusual_wait_ = warns ? std::max(unusual_wait_, 2 * waited()) : unusual_wait_;
}

Flags Coordinator::agree(Flags own) {
    start(own | flag_if(failure().has_value(), has_failed));
    std::optional<Flags> all;
    wait_until([&] { return (all = result()).has_value(); }, {});
    if (has(*all, has_failed)) {
        end_with(first_error());
    }
    return *all;
}

void Coordinator::agree_on(const std::function<void()>& work) {
    attempt(work);
    agree();
}

void Coordinator::end_with(const Error& error) {
    has_ended_ = true;
    replace_failure(error);
    throw Error(error);
}

}  // namespace slabio::detail
