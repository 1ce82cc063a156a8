#include "writer/meeting.hpp"

#include <algorithm>

#include "comm/mpi_call.hpp"

namespace slabio::detail {

void Meetings::start(std::size_t step, std::uint64_t value) {
    values_.at(step) = value;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &values_.at(step), 1, MPI_UINT64_T, MPI_BOR, comm_.handle(),
                             &requests_.at(step)));
}

void Meetings::await_others(const Warn& warn) {
    using namespace std::chrono;
    if (unusual_wait_ == milliseconds::zero()) {
        wait(requests_[0]);
        return;
    }
    const auto start = steady_clock::now();
    const auto waited = [&] { return duration_cast<milliseconds>(steady_clock::now() - start); };
    while (!wait_for(requests_[0], unusual_wait_ - waited())) {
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
    start(0, intents);
    if (patience && !wait_for(requests_[0], *patience)) {
        start(1, is_gone);
        return intents | is_gone;
    }
    await_others(warn);
    if ((values_[0] & is_leaving) == 0) {
        return values_[0];
    }
    start(1, 0);
    wait(requests_[1]);
    return values_[0] | values_[1];
}

void Meetings::drain() {
    for (MPI_Request& request : requests_) {
        wait(request);
    }
}

}  // namespace slabio::detail
