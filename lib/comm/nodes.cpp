#include "comm/nodes.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>

#include "comm/mpi_call.hpp"

namespace slabio::detail {

namespace {

/// Collective. Combines `values` over the ranks of this node, and returns how many ranks that are.
int reduce_on_node(const Communicator& comm, void* values, int count, MPI_Datatype datatype, MPI_Op op) {
    MPI_Comm node = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(comm.handle(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    int ranks = 1;
    MPI_Comm_size(node, &ranks);
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, values, count, datatype, op, node, &request));
    wait(request);
    MPI_Comm_free(&node);
    return ranks;
}

}  // namespace

Nodes nodes_of(const Communicator& comm) {
    int leader = comm.rank();
    const int here = reduce_on_node(comm, &leader, 1, MPI_INT, MPI_MIN);
    const auto most = static_cast<int>(comm.allreduce(static_cast<std::uint64_t>(here), MPI_MAX));
    const bool regular = here == most && leader == comm.rank() / most * most;
    Nodes nodes{static_cast<std::size_t>(comm.size()), static_cast<std::size_t>(most)};
    if (comm.allreduce(regular ? 0 : 1, MPI_MAX) != 0) {
        nodes.ranks_a_node = 0;
        nodes.leaders.resize(nodes.ranks);
        MPI_Request request = MPI_REQUEST_NULL;
        check_mpi(
            MPI_Iallgather(&leader, 1, MPI_INT, nodes.leaders.data(), 1, MPI_INT, comm.handle(), &request));
        wait(request);
    }
    return nodes;
}

std::size_t share_of_cores(const Communicator& comm) {
    cpu_set_t own;
    CPU_ZERO(&own);
    sched_getaffinity(0, sizeof own, &own);

    cpu_set_t all = own;
    const int ranks = reduce_on_node(comm, &all, sizeof all, MPI_BYTE, MPI_BOR);

    const char* asked = std::getenv("OMP_NUM_THREADS");
    const long threads = asked != nullptr ? std::strtol(asked, nullptr, 10) : 0;
    const int share = std::max(1, std::min(CPU_COUNT(&own), CPU_COUNT(&all) / ranks));
    return static_cast<std::size_t>(threads > 0 ? threads : share);
}

}  // namespace slabio::detail
