#pragma once

// Operations and groups to test reductions with.

#include <numeric>

#include "mpi/fixture.hpp"

namespace slabio::test {

/// The map x ↦ factor · x + shift. Its size is no power of two.
struct Affine {
    std::uint32_t factor = 0;
    std::uint32_t shift = 0;
    std::uint32_t maps = 0;  ///< that it was made from

    friend bool operator==(const Affine&, const Affine&) = default;
};

/// It is associative, and not commutative.
inline Affine then(Affine first, Affine second) {
    return {first.factor * second.factor, first.shift * second.factor + second.shift,
            first.maps + second.maps};
}

inline Affine affine_at(std::size_t index, std::size_t of_rank) {
    return {static_cast<std::uint32_t>(2 * (index + of_rank) + 3),
            static_cast<std::uint32_t>(index + 5 * of_rank), 1};
}

inline std::vector<std::size_t> all_ranks() {
    std::vector<std::size_t> all(ranks());
    std::iota(all.begin(), all.end(), 0);
    return all;
}

template <class T>
std::vector<T> operands_of(std::size_t of_rank, std::size_t count,
                           const std::function<T(std::size_t, std::size_t)>& operand) {
    std::vector<T> values;
    for (std::size_t i = 0; i < count; ++i) {
        values.push_back(operand(i, of_rank));
    }
    return values;
}

/// What a reduction over `members` should give.
template <class T>
std::vector<T> combined(const std::vector<std::size_t>& members, std::size_t count,
                        const std::function<T(std::size_t, std::size_t)>& operand,
                        const std::function<T(T, T)>& op) {
    std::vector<T> values = operands_of(members[0], count, operand);
    for (std::size_t member = 1; member < members.size(); ++member) {
        for (std::size_t i = 0; i < count; ++i) {
            values[i] = op(values[i], operand(i, members[member]));
        }
    }
    return values;
}

/// The ranks of one colour, in descending order.
struct Subgroup {
    explicit Subgroup(std::size_t colour) {
        MPI_Comm_split(MPI_COMM_WORLD, static_cast<int>(colour), -static_cast<int>(rank()), &comm);
        int size = 0;
        MPI_Comm_size(comm, &size);
        members.resize(static_cast<std::size_t>(size));
        const std::size_t own = rank();
        MPI_Allgather(&own, sizeof own, MPI_BYTE, members.data(), sizeof own, MPI_BYTE, comm);
    }
    ~Subgroup() { MPI_Comm_free(&comm); }
    Subgroup(const Subgroup&) = delete;
    Subgroup& operator=(const Subgroup&) = delete;

    MPI_Comm comm = MPI_COMM_NULL;
    std::vector<std::size_t> members;
};

}  // namespace slabio::test
