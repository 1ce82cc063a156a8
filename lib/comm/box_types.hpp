#pragma once

#include <mpi.h>

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include <slabio/shape.hpp>

namespace slabio::detail {

/// MPI datatypes for boxes of arrays. A halo is the same box again and again, so some are kept.
class BoxTypes {
public:
    struct Items {
        MPI_Datatype datatype;
        int count;
    };

    BoxTypes() = default;
    ~BoxTypes() { clear(); }
    BoxTypes(const BoxTypes&) = delete;
    BoxTypes& operator=(const BoxTypes&) = delete;

    /// A box of `count` cells, from its first on, in an array of `shape`. A cell is `cell`, which takes
    /// `cell_bytes`. The box has under 2 GiB, and the result lasts until the next call.
    Items of(const Shape& count, const Shape& shape, Items cell, std::size_t cell_bytes);
    void clear();

private:
    using Key = std::pair<MPI_Datatype, std::vector<std::size_t>>;

    std::map<Key, MPI_Datatype> kept_;
    Key key_;
};

}  // namespace slabio::detail
