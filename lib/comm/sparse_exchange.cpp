#include "comm/sparse_exchange.hpp"

#include "comm/mpi_call.hpp"

namespace slabio::detail {

// A synchronous send completes only once it is received. So when every rank has seen its own sends complete,
// which the barrier tells, no message is left under way.
std::map<int, Bytes> sparse_exchange(const Communicator& comm, const std::map<int, Bytes>& outgoing) {
    std::vector<MPI_Request> awaited;
    for (const auto& [rank, bytes] : outgoing) {
        check_mpi(MPI_Issend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, sparse_tag,
                             comm.handle(), &awaited.emplace_back()));
    }
    std::map<int, Bytes> incoming;
    bool in_barrier = false;
    for (Backoff backoff;;) {
        int arrived = 0;
        MPI_Status status;
        check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, sparse_tag, comm.handle(), &arrived, &status));
        if (arrived != 0) {
            int size = 0;
            check_mpi(MPI_Get_count(&status, MPI_BYTE, &size));
            Bytes& bytes = incoming[status.MPI_SOURCE] = Bytes(static_cast<std::size_t>(size));
            MPI_Request request = MPI_REQUEST_NULL;
            check_mpi(MPI_Irecv(bytes.data(), size, MPI_BYTE, status.MPI_SOURCE, sparse_tag, comm.handle(),
                                &request));
            wait_busily({&request, 1});
        } else if (!is_done(awaited)) {
            backoff.pause();
        } else if (in_barrier) {
            return incoming;
        } else {
            check_mpi(MPI_Ibarrier(comm.handle(), &awaited.emplace_back()));
            in_barrier = true;
        }
    }
}

}  // namespace slabio::detail
