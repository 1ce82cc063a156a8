#include "writer/doorbell.hpp"

#include <algorithm>

#include "comm/mpi_call.hpp"

namespace slabio::detail {

/// A ring is meeting 0.
void Doorbell::send(int rank, std::uint64_t meeting) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Isend(&meeting, 1, MPI_UINT64_T, rank, doorbell_tag, comm_.handle(), &request));
    for (Backoff backoff; !is_done({&request, 1}); backoff.pause()) {
        receive_all();
    }
}

void Doorbell::receive_all() {
    for (;;) {
        int arrived = 0;
        MPI_Status status;
        check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, doorbell_tag, comm_.handle(), &arrived, &status));
        if (arrived == 0) {
            return;
        }
        std::uint64_t meeting = 0;
        check_mpi(MPI_Recv(&meeting, 1, MPI_UINT64_T, status.MPI_SOURCE, doorbell_tag, comm_.handle(),
                           MPI_STATUS_IGNORE));
        summons_ = std::max(summons_, meeting);
        if (meeting == 0) {
            ++callers_[status.MPI_SOURCE].rings;
        }
    }
}

void Doorbell::ring(int rank) {
    send(awaited_ = rank, 0);
}

bool Doorbell::is_answered() {
    receive_all();
    const auto caller = callers_.find(awaited_);
    if (caller == callers_.end()) {
        return false;
    }
    if (--caller->second.rings == 0) {
        callers_.erase(caller);
    }
    awaited_ = MPI_PROC_NULL;
    return true;
}

void Doorbell::summon_callers(std::uint64_t meeting) {
    receive_all();
    for (auto& [rank, caller] : callers_) {
        // The awaited rank summoned this one, so it rings only once the meeting is over.
        if (rank != awaited_ && std::exchange(caller.summoned_to, meeting) < meeting) {
            send(rank, meeting);
        }
    }
}

}  // namespace slabio::detail
