#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <slabio/neighbourhood.hpp>

#include "comm/communicator.hpp"

namespace slabio::detail {

/// What is behind a `Neighbourhood`.
class Neighbours {
public:
    /// Gives the ranks that this one names. It must not communicate.
    using Naming = std::function<std::vector<int>(const Communicator&)>;

    /// Collective. Adds those that name this rank.
    Neighbours(MPI_Comm comm, const Naming& naming);

    /// It has the topology of the caller's.
    [[nodiscard]] const Communicator& comm() const { return comm_; }
    [[nodiscard]] const std::vector<Neighbour>& all() const { return all_; }
    [[nodiscard]] std::optional<Neighbour> find(int rank) const;
    /// Throws if that rank is none.
    [[nodiscard]] Neighbour of_rank(int rank) const;
    /// Throws unless one of `all` has these two.
    [[nodiscard]] const Neighbour& checked(std::uint64_t neighbourhood, std::size_t index) const;

private:
    Communicator comm_;
    std::uint64_t id_;
    std::vector<Neighbour> all_;
};

// What a communicator's topology says of this rank. A rank may come twice, or be MPI_PROC_NULL.

std::vector<int> adjacent_ranks(const Communicator& comm);
/// Of a Cartesian one: also those that touch only at an edge or a corner.
std::vector<int> surrounding_ranks(const Communicator& comm);
/// Of a Cartesian one: the rank that is so many places away in each dimension.
int rank_towards(const Communicator& comm, const std::vector<int>& offsets);

}  // namespace slabio::detail
