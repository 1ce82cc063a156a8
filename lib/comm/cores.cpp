#include "comm/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>

#include "comm/mpi_call.hpp"

namespace slabio::detail {

std::size_t share_of_cores(const Communicator& comm) {
    cpu_set_t own;
    CPU_ZERO(&own);
    sched_getaffinity(0, sizeof own, &own);

    MPI_Comm node = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(comm.handle(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    int ranks = 1;
    MPI_Comm_size(node, &ranks);
    cpu_set_t all = own;
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &all, sizeof all, MPI_BYTE, MPI_BOR, node, &request));
    wait(request);
    MPI_Comm_free(&node);

    const char* asked = std::getenv("OMP_NUM_THREADS");
    const long threads = asked != nullptr ? std::strtol(asked, nullptr, 10) : 0;
    const int share = std::max(1, std::min(CPU_COUNT(&own), CPU_COUNT(&all) / ranks));
    return static_cast<std::size_t>(threads > 0 ? threads : share);
}

}  // namespace slabio::detail
