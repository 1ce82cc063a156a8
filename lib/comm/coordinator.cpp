#include "comm/coordinator.hpp"

#include <algorithm>

#include "comm/communicator.hpp"
#include "comm/mpi_call.hpp"

namespace slabio::detail {

void Coordinator::arrive(Flags own) {
    ++sync_points_;
    arrival_ = {own, link_.start(own | flag_if(failure_.has_value(), has_failed))};
}

std::optional<Flags> Coordinator::poll() {
    Arrival& arrival = arrival_.value();
    if (!arrival.all && !(arrival.all = link_.result(arrival.reduction))) {
        return std::nullopt;
    }
    Flags all = *arrival.all;
    if (has(all, may_withdraw | is_leaving)) {
        if (!arrival.presence) {
            arrival.presence = link_.start(0);
        }
        const std::optional<Flags> absences = link_.result(*arrival.presence);
        if (!absences) {
            return std::nullopt;
        }
        all |= *absences;
    }
    arrival_.reset();
    return all;
}

std::optional<Flags> Coordinator::await(const Warn& warn, std::optional<Clock::time_point> deadline) {
    // MPI moves a reduction on only a step at a time, so one look does not find that the others are there.
    constexpr int least_looks = 16;
    int looks = 0;
    std::optional<Flags> all;
    const auto is_over = [&] {
        if ((all = poll())) {
            return true;
        }
        if (!deadline) {  // A rank that may yet go must not call others here, and leave them waiting.
            link_.summon(sync_points_);
            return false;
        }
        const bool has_had_enough =
            Clock::now() >= *deadline || (!has(arrival_->own, is_leaving) && link_.is_awaited_elsewhere());
        // One that has said that it is there must stay.
        return ++looks >= least_looks && has_had_enough && (!arrival_->presence || arrival_->has_withdrawn);
    };
    wait_until(is_over, deadline ? Warn() : warn);
    if (!all && !arrival_->presence) {
        arrival_->presence = link_.start(has(arrival_->own, is_leaving) ? is_gone : withdrew);
        arrival_->has_withdrawn = true;
    }
    return all;
}

void Coordinator::leave() {
    if (!has(arrival_.value().own, is_leaving)) {  // It had withdrawn from an earlier sync point.
        link_.start(is_leaving);
        link_.start(is_gone);
    }
}

void Coordinator::wait_until(const std::function<bool()>& is_over, const Warn& warn) {
    using namespace std::chrono;
    const auto waiting = profile_.phase(Activity::waiting);
    const auto start = Clock::now();
    const auto waited = [&] { return duration_cast<milliseconds>(Clock::now() - start); };
    if (!warn || unusual_wait_ == milliseconds::zero()) {
        poll_until(is_over);
        return;
    }
    while (!poll_until(is_over, unusual_wait_ - waited())) {
        warn(duration_cast<seconds>(waited()));
        unusual_wait_ = 2 * waited();
    }
    unusual_wait_ = std::max(unusual_wait_, 2 * waited());
}

void Coordinator::attempt(const std::function<void()>& work) {
    if (!failure_) {
        insist(work);
    }
}

void Coordinator::insist(const std::function<void()>& work) {
    try {
        work();
    } catch (const std::exception&) {
        failure_ = failure_ ? failure_ : rank_error(link_.rank());
    }
}

void Coordinator::attempt_or_throw(const std::function<void()>& work) {
    attempt(work);
    throw_if_failed();
}

void Coordinator::throw_if_failed() const {
    if (failure_) {
        throw Error(*failure_);
    }
}

Flags Coordinator::agree(Flags own) {
    const RankLink::Reduction reduction = link_.start(own | flag_if(failure_.has_value(), has_failed));
    std::optional<Flags> all;
    wait_until([&] { return (all = link_.result(reduction)).has_value(); }, {});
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
    failure_ = error;
    throw Error(error);
}

}  // namespace slabio::detail
