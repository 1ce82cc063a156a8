#include <slabio/neighbourhood.hpp>

#include "comm/mpi_call.hpp"
#include "comm/neighbours.hpp"
#include "support/fail.hpp"

namespace slabio {
namespace {

std::shared_ptr<const detail::Neighbours> neighbours_by(MPI_Comm comm,
                                                        const detail::Neighbours::Naming& naming) {
    return detail::at("neighbourhood",
                      [&] { return std::make_shared<const detail::Neighbours>(comm, naming); });
}

}  // namespace

Neighbourhood::Neighbourhood(std::shared_ptr<const detail::Neighbours> neighbours)
    : neighbours_(std::move(neighbours)) {}

Neighbourhood::Neighbourhood(MPI_Comm comm, const std::vector<int>& ranks)
    : Neighbourhood(neighbours_by(comm, [&](const detail::Communicator&) { return ranks; })) {}

Neighbourhood::Neighbourhood(MPI_Comm topology)
    : Neighbourhood(neighbours_by(topology, detail::adjacent_ranks)) {}

Neighbourhood Neighbourhood::with_diagonals(MPI_Comm cartesian) {
    return Neighbourhood(neighbours_by(cartesian, detail::surrounding_ranks));
}

const std::shared_ptr<const detail::Neighbours>& Neighbourhood::shared() const {
    if (!neighbours_) {
        detail::fail(ErrorCode::usage, "the neighbourhood was moved from");
    }
    return neighbours_;
}

const std::vector<Neighbour>& Neighbourhood::all() const {
    return shared()->all();
}

std::optional<Neighbour> Neighbourhood::find(int rank) const {
    return shared()->find(rank);
}

Neighbour Neighbourhood::of_rank(int rank) const {
    return shared()->of_rank(rank);
}

std::optional<Neighbour> Neighbourhood::towards(const std::vector<int>& offsets) const {
    const detail::Communicator& comm = shared()->comm();
    detail::check_usable(comm.handle());
    const int rank = detail::rank_towards(comm, offsets);
    return rank == MPI_PROC_NULL ? std::nullopt : std::optional(of_rank(rank));
}

}  // namespace slabio
