#include "comm/neighbours.hpp"

#include <algorithm>
#include <atomic>

#include "comm/mpi_call.hpp"
#include "comm/sparse_exchange.hpp"
#include "geometry/boxes.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

std::atomic<std::uint64_t> neighbourhoods_made = 0;

int topology_of(const Communicator& comm) {
    int topology = MPI_UNDEFINED;
    check_mpi(MPI_Topo_test(comm.handle(), &topology));
    return topology;
}

std::size_t cartesian_dimensions(const Communicator& comm) {
    if (topology_of(comm) != MPI_CART) {
        fail(ErrorCode::invalid_argument, "the communicator is not Cartesian");
    }
    int dimensions = 0;
    check_mpi(MPI_Cartdim_get(comm.handle(), &dimensions));
    return static_cast<std::size_t>(dimensions);
}

std::vector<int> ranks_in_graph(const Communicator& comm) {
    int count = 0;
    check_mpi(MPI_Graph_neighbors_count(comm.handle(), comm.rank(), &count));
    std::vector<int> ranks(static_cast<std::size_t>(count) + 1, MPI_PROC_NULL);  // MPI refuses a null array.
    check_mpi(MPI_Graph_neighbors(comm.handle(), comm.rank(), count, ranks.data()));
    return ranks;
}

std::vector<int> ranks_in_distributed_graph(const Communicator& comm) {
    int sources = 0;
    int targets = 0;
    int weighted = 0;
    check_mpi(MPI_Dist_graph_neighbors_count(comm.handle(), &sources, &targets, &weighted));
    const auto first_target = static_cast<std::size_t>(sources);
    std::vector<int> ranks(first_target + static_cast<std::size_t>(targets) + 1, MPI_PROC_NULL);
    std::vector<int> weights(ranks.size());
    check_mpi(MPI_Dist_graph_neighbors(comm.handle(), sources, ranks.data(), weights.data(), targets,
                                       &ranks[first_target], &weights[first_target]));
    return ranks;
}

}  // namespace

Neighbours::Neighbours(MPI_Comm comm, const Naming& naming) : comm_(comm), id_(++neighbourhoods_made) {
    std::map<int, Bytes> named;
    comm_.all_or_none([&] {
        for (const int rank : naming(comm_)) {
            if (rank == MPI_PROC_NULL) {
                continue;
            }
            if (rank < 0 || rank >= comm_.size()) {
                fail(ErrorCode::invalid_argument, "it names rank {}, but there are {} ranks", rank,
                     comm_.size());
            }
            named[rank];
        }
    });
    named.merge(sparse_exchange(comm_, named));
    for (const auto& each : named) {
        all_.push_back({all_.size(), each.first, id_});
    }
}

std::optional<Neighbour> Neighbours::find(int rank) const {
    const auto found = std::partition_point(all_.begin(), all_.end(),
                                            [&](const Neighbour& each) { return each.rank() < rank; });
    return found != all_.end() && found->rank() == rank ? std::optional(*found) : std::nullopt;
}

Neighbour Neighbours::of_rank(int rank) const {
    const auto found = find(rank);
    if (!found) {
        fail(ErrorCode::invalid_argument, "rank {} is outside the neighbourhood of rank {}", rank,
             comm_.rank());
    }
    return *found;
}

const Neighbour& Neighbours::checked(std::uint64_t neighbourhood, std::size_t index) const {
    if (neighbourhood != id_ || index >= all_.size()) {
        fail(ErrorCode::invalid_argument, "the target is not of this window's neighbourhood");
    }
    return all_[index];
}

std::vector<int> adjacent_ranks(const Communicator& comm) {
    const int topology = topology_of(comm);
    if (topology == MPI_GRAPH) {
        return ranks_in_graph(comm);
    }
    if (topology == MPI_DIST_GRAPH) {
        return ranks_in_distributed_graph(comm);
    }
    if (topology != MPI_CART) {
        fail(ErrorCode::invalid_argument, "the communicator has no topology, so it needs a list of ranks");
    }
    std::vector<int> ranks(2 * cartesian_dimensions(comm));
    for (std::size_t d = 0; 2 * d < ranks.size(); ++d) {
        check_mpi(MPI_Cart_shift(comm.handle(), static_cast<int>(d), 1, &ranks[2 * d], &ranks[2 * d + 1]));
    }
    return ranks;
}

std::vector<int> surrounding_ranks(const Communicator& comm) {
    const std::size_t dimensions = cartesian_dimensions(comm);
    if (dimensions > max_dimensions) {
        fail(ErrorCode::unsupported, "diagonals are for up to {} dimensions, not {}", max_dimensions,
             dimensions);
    }
    Shape threes;
    while (threes.size() < dimensions) {
        threes.push_back(3);
    }
    std::vector<int> ranks;
    for (std::size_t i = 0; i < threes.cells(); ++i) {
        std::vector<int> offsets;
        for (const std::size_t place : cell_at(whole(threes), i)) {
            offsets.push_back(static_cast<int>(place) - 1);
        }
        if (i != threes.cells() / 2) {
            ranks.push_back(rank_towards(comm, offsets));
        }
    }
    return ranks;
}

int rank_towards(const Communicator& comm, const std::vector<int>& offsets) {
    if (const std::size_t dimensions = cartesian_dimensions(comm); offsets.size() != dimensions) {
        fail(ErrorCode::invalid_argument, "there are {} offsets for {} dimensions", offsets.size(),
             dimensions);
    }
    std::vector<int> lengths(offsets.size() + 1);
    std::vector<int> periodic(lengths.size());
    std::vector<int> place(lengths.size());
    check_mpi(MPI_Cart_get(comm.handle(), static_cast<int>(offsets.size()), lengths.data(), periodic.data(),
                           place.data()));
    for (std::size_t d = 0; d < offsets.size(); ++d) {
        const std::int64_t there = std::int64_t{place[d]} + offsets[d];
        if (periodic[d] == 0 && (there < 0 || there >= lengths[d])) {
            return MPI_PROC_NULL;
        }
        place[d] = static_cast<int>(there % lengths[d]);
    }
    int rank = MPI_PROC_NULL;
    check_mpi(MPI_Cart_rank(comm.handle(), place.data(), &rank));
    return rank;
}

}  // namespace slabio::detail
