#include "comm/pair_handshake.hpp"

#include <algorithm>

#include "comm/mpi_call.hpp"

namespace slabio::detail {

/// A greeting is a summons to sync point 0.
void PairHandshake::send(int rank, std::uint64_t sync_point) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Isend(&sync_point, 1, MPI_UINT64_T, rank, handshake_tag, comm_.handle(), &request));
    for (Backoff backoff; !is_done({&request, 1}); backoff.pause()) {
        receive_all();
    }
}

void PairHandshake::receive_all() {
    for (;;) {
        int arrived = 0;
        MPI_Status status;
        check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, handshake_tag, comm_.handle(), &arrived, &status));
        if (arrived == 0) {
            return;
        }
        std::uint64_t sync_point = 0;
        check_mpi(MPI_Recv(&sync_point, 1, MPI_UINT64_T, status.MPI_SOURCE, handshake_tag, comm_.handle(),
                           MPI_STATUS_IGNORE));
        summons_ = std::max(summons_, sync_point);
        if (sync_point == 0) {
            ++callers_[status.MPI_SOURCE].greetings;
        }
    }
}

void PairHandshake::greet(int rank) {
    send(awaited_ = rank, 0);
}

bool PairHandshake::is_answered() {
    receive_all();
    const auto caller = callers_.find(awaited_);
    if (caller == callers_.end()) {
        return false;
    }
    if (--caller->second.greetings == 0) {
        callers_.erase(caller);
    }
    awaited_ = MPI_PROC_NULL;
    return true;
}

void PairHandshake::summon_callers(std::uint64_t sync_point) {
    receive_all();
    for (auto& [rank, caller] : callers_) {
        // The awaited rank summoned this one, so it greets it only once the sync point is over.
        if (rank != awaited_ && std::exchange(caller.summoned_to, sync_point) < sync_point) {
            send(rank, sync_point);
        }
    }
}

}  // namespace slabio::detail
