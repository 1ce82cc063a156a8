#include "writer/meeting.hpp"

#include "comm/mpi_call.hpp"

namespace slabio::detail {

void Meetings::start(std::size_t step, std::uint64_t value) {
    values_.at(step) = value;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &values_.at(step), 1, MPI_UINT64_T, MPI_BOR, comm_.handle(),
                             &requests_.at(step)));
}

// A collective call cannot be withdrawn, so ranks that come late still complete the meeting that a leaving
// rank gave up on. A second step tells them whether it is still there; one that gives up starts that step and
// goes.
std::uint64_t Meetings::meet(std::uint64_t intents, std::optional<std::chrono::milliseconds> patience) {
    start(0, intents);
    if (patience && !wait_for(requests_[0], *patience)) {
        start(1, is_gone);
        return intents | is_gone;
    }
    wait(requests_[0]);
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
