#include "comm/mpi_link.hpp"

#include "comm/mpi_call.hpp"

namespace slabio::detail {

RankLink::Reduction MpiLink::start(Flags own) {
    UnderWay& reduction = reductions_.emplace_back(UnderWay{own});
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &reduction.flags, 1, MPI_UINT64_T, MPI_BOR, comm_.handle(),
                             &reduction.request));
    return first_ + reductions_.size() - 1;
}

std::optional<Flags> MpiLink::result(Reduction reduction) {
    for (; is_done({&reductions_.front().request, 1}); ++first_, reductions_.pop_front()) {
        if (first_ == reduction) {
            return reductions_.front().flags;
        }
    }
    return std::nullopt;
}

void MpiLink::close() {
    for (UnderWay& reduction : reductions_) {
        for (Backoff backoff; !is_done({&reduction.request, 1}); backoff.pause()) {
            handshake_.summon_callers(UINT64_MAX);
        }
        if (has(reduction.flags, is_gone)) {
            break;  // No rank joins a later one.
        }
    }
    comm_.free();
}

}  // namespace slabio::detail
