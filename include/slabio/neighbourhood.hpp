#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace slabio {

namespace detail {
class Neighbours;
}

/// One of a rank's neighbours. Only a `Neighbourhood` makes them, so no rank can be taken for one.
class Neighbour {
public:
    /// Its place in the neighbourhood, from 0, for arrays that have something for each neighbour.
    [[nodiscard]] std::size_t index() const noexcept { return index_; }
    /// In the communicator that the neighbourhood was made from.
    [[nodiscard]] int rank() const noexcept { return rank_; }
    /// Tells this rank's neighbourhoods apart; never 0.
    [[nodiscard]] std::uint64_t neighbourhood() const noexcept { return neighbourhood_; }

    friend bool operator==(const Neighbour&, const Neighbour&) = default;

private:
    friend class detail::Neighbours;

    Neighbour(std::size_t index, int rank, std::uint64_t neighbourhood)
        : index_(index), rank_(rank), neighbourhood_(neighbourhood) {}

    std::size_t index_;
    int rank_;
    std::uint64_t neighbourhood_;
};

/// The ranks that this one deals with: each once, in ascending order. If a is b's neighbour, b is a's.
/// A rank may be its own. Making one is collective, and nothing else communicates. Copies are the same one.
class Neighbourhood {
public:
    /// Those in `ranks`, and those that have this rank in theirs. `MPI_PROC_NULL` is passed over.
    Neighbourhood(MPI_Comm comm, const std::vector<int>& ranks);
    /// Those of a Cartesian, graph or distributed graph communicator, in either direction.
    explicit Neighbourhood(MPI_Comm topology);
    /// Those of a Cartesian communicator, and the ones that touch only at an edge or a corner.
    static Neighbourhood with_diagonals(MPI_Comm cartesian);

    [[nodiscard]] const std::vector<Neighbour>& all() const;
    [[nodiscard]] std::size_t size() const { return all().size(); }
    [[nodiscard]] auto begin() const { return all().begin(); }
    [[nodiscard]] auto end() const { return all().end(); }

    /// Nothing if that rank is no neighbour.
    [[nodiscard]] std::optional<Neighbour> find(int rank) const;
    /// Throws if that rank is no neighbour.
    [[nodiscard]] Neighbour of_rank(int rank) const;
    /// In a Cartesian communicator: the one that lies so many places away in each dimension, as in
    /// `towards({0, -1})`. Nothing beyond an edge that is not periodic. Throws if it is no neighbour.
    [[nodiscard]] std::optional<Neighbour> towards(const std::vector<int>& offsets) const;

private:
    friend class AnyWindow;

    explicit Neighbourhood(std::shared_ptr<const detail::Neighbours> neighbours);
    [[nodiscard]] const std::shared_ptr<const detail::Neighbours>& shared() const;

    std::shared_ptr<const detail::Neighbours> neighbours_;
};

}  // namespace slabio
