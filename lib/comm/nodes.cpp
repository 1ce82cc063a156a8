#include "comm/nodes.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "comm/mpi_call.hpp"

namespace slabio::detail {

namespace {

/// Collective. Combines `values` over the ranks of this node, and returns how many ranks that are.
int reduce_on_node(const Communicator& comm, void* values, int count, MPI_Datatype datatype, MPI_Op op) {
    if (comm.size() == 1) {
        return 1;
    }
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

/// 0 unless the variable starts with a positive number.
std::size_t count_in_environment(const char* name) {
    const char* text = std::getenv(name);
    return static_cast<std::size_t>(std::max(0L, text != nullptr ? std::strtol(text, nullptr, 10) : 0));
}

}  // namespace

Nodes nodes_of(const Communicator& comm) {
    int leader = comm.rank();
    const int here = reduce_on_node(comm, &leader, 1, MPI_INT, MPI_MIN);
    const auto most = static_cast<int>(comm.allreduce(static_cast<std::uint64_t>(here), MPI_MAX));
    const auto count = static_cast<int>(comm.allreduce(leader == comm.rank() ? 1 : 0, MPI_SUM));
    const auto on_all = [&](bool holds) { return comm.allreduce(holds ? 0 : 1, MPI_MAX) == 0; };
    Nodes nodes{static_cast<std::size_t>(comm.size()), static_cast<std::size_t>(most)};
    nodes.count = static_cast<std::size_t>(count);
    nodes.is_first_here = leader == comm.rank();
    if (on_all(leader == comm.rank() / most * most)) {
        return nodes;
    }
    if (on_all(leader == comm.rank() % count)) {
        nodes.ranks_a_node = 0;
    } else if (comm.size() <= most_listed_ranks) {
        nodes.ranks_a_node = 0;
        nodes.leaders.resize(nodes.ranks);
        MPI_Request request = MPI_REQUEST_NULL;
        check_mpi(
            MPI_Iallgather(&leader, 1, MPI_INT, nodes.leaders.data(), 1, MPI_INT, comm.handle(), &request));
        wait(request);
    }
    return nodes;
}

std::size_t fair_share(const Cores& cores) {
    const std::size_t of_node = cores.online / std::max(cores.launched, cores.ranks);
    return std::max<std::size_t>(1, std::min({cores.own, cores.shared / cores.ranks, of_node}));
}

std::size_t share_of_cores(const Communicator& comm) {
    cpu_set_t own;
    CPU_ZERO(&own);
    sched_getaffinity(0, sizeof own, &own);

    cpu_set_t all = own;
    const int ranks = reduce_on_node(comm, &all, sizeof all, MPI_BYTE, MPI_BOR);

    const std::size_t asked = count_in_environment("OMP_NUM_THREADS");
    // MPI cannot tell of ranks outside the communicator, but MPICH's and Open MPI's launchers do.
    const std::size_t launched =
        std::max(count_in_environment("MPI_LOCALNRANKS"), count_in_environment("OMPI_COMM_WORLD_LOCAL_SIZE"));
    return asked > 0 ? asked
                     : fair_share({static_cast<std::size_t>(CPU_COUNT(&own)),
                                   static_cast<std::size_t>(CPU_COUNT(&all)), static_cast<std::size_t>(ranks),
                                   static_cast<std::size_t>(std::max(1L, sysconf(_SC_NPROCESSORS_ONLN))),
                                   launched});
}

}  // namespace slabio::detail
