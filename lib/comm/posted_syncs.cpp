#include "comm/posted_syncs.hpp"

#include "comm/mpi_call.hpp"

namespace slabio::detail {

void PostedSyncs::start(const Communicator& comm, std::size_t count) {
    finish();
    unposted_ = comm.size() > 1 ? count : 0;
    if (unposted_ > 0 && !comm_) {
        comm_.emplace(comm.handle());
    }
}

void PostedSyncs::post() {
    if (unposted_ > 0) {
        --unposted_;
        check_mpi(MPI_Ibarrier(comm_.value().handle(), &requests_.emplace_back()));
    }
}

bool PostedSyncs::advance() {
    const std::size_t before = requests_.size();
    while (!requests_.empty() && is_done({&requests_.front(), 1})) {
        requests_.pop_front();
    }
    return requests_.size() < before;
}

void PostedSyncs::finish() {
    while (unposted_ > 0) {
        post();
    }
    poll_until([&] { return advance(), requests_.empty(); });
}

}  // namespace slabio::detail
