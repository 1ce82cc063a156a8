#include "writer/meeting.hpp"

#include <algorithm>

#include "comm/mpi_call.hpp"

namespace slabio::detail {

void Meetings::start(std::size_t step, std::uint64_t value) {
    values_.at(step) = value;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &values_.at(step), 1, MPI_UINT64_T, MPI_BOR, comm_.handle(),
                             &requests_.at(step)));
}

bool Meetings::all_have_come() {
    doorbell_.summon_callers(count_);
    return is_done({requests_.data(), 1});
}

void Meetings::await(const std::function<bool()>& is_over, const Warn& warn) {
    using namespace std::chrono;
    const auto start = steady_clock::now();
    const auto waited = [&] { return duration_cast<milliseconds>(steady_clock::now() - start); };
    if (unusual_wait_ == milliseconds::zero()) {
        poll_until(is_over);
        return;
    }
    while (!poll_until(is_over, unusual_wait_ - waited())) {
        warn(duration_cast<seconds>(waited()));
        unusual_wait_ = 2 * waited();
    }
    unusual_wait_ = std::max(unusual_wait_, 2 * waited());
}

// A collective call cannot be withdrawn, so ranks that come late still complete the meeting that a leaving
// rank gave up on. A second step tells them whether it is still there; one that gives up starts that step and
// goes.
std::uint64_t Meetings::meet(std::uint64_t intents, const Warn& warn,
                             std::optional<std::chrono::milliseconds> patience) {
    ++count_;
    start(0, intents);
    const auto is_over = [this] { return all_have_come(); };
    if (patience && !poll_until(is_over, patience)) {
        start(1, is_gone);
        return intents | is_gone;
    }
    await(is_over, warn);
    if ((values_[0] & is_leaving) == 0) {
        return values_[0];
    }
    start(1, 0);
    wait(requests_[1]);
    return values_[0] | values_[1];
}

void Meetings::await_rank(int rank, const Warn& warn, const std::function<void()>& attend) {
    doorbell_.ring(rank);
    for (bool answered = false;; attend()) {
        await([&] { return (answered = doorbell_.is_answered()) || doorbell_.summons() > count_; }, warn);
        if (answered) {
            return;
        }
    }
}

void Meetings::drain() {
    if (requests_[0] != MPI_REQUEST_NULL) {
        poll_until([this] { return all_have_come(); });
    }
    wait(requests_[1]);
}

}  // namespace slabio::detail
