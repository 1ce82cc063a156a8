#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <slabio/error.hpp>

#include "support/bytes.hpp"

namespace slabio::detail {

/// Message tags, one for each conversation.
enum Tag : int { sparse_tag = 1, rounds_tag, data_tag, gather_tag };

/// A duplicate of the caller's communicator, so that slabio's messages never meet the program's.
/// Every member function but the accessors is collective.
class Communicator {
public:
    explicit Communicator(MPI_Comm comm);
    ~Communicator() { free(); }
    Communicator(const Communicator&) = delete;
    Communicator& operator=(const Communicator&) = delete;

    [[nodiscard]] MPI_Comm handle() const { return comm_; }
    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int size() const { return size_; }
    [[nodiscard]] bool is_root() const { return rank_ == 0; }

    [[nodiscard]] std::uint64_t allreduce(std::uint64_t value, MPI_Op op) const;
    /// `root`'s bytes, of any size.
    [[nodiscard]] Bytes broadcast(Bytes bytes, int root = 0) const;
    /// Every rank's bytes, of any size, end to end on rank 0; nothing on the others.
    [[nodiscard]] Bytes gather(ByteSpan bytes) const;

    /// The error of the lowest rank that has one.
    [[nodiscard]] std::optional<Error> first_error(const std::optional<Error>& own) const;
    /// Runs `work`, which must not communicate. If it throws on any rank, every rank throws that error.
    void all_or_none(const std::function<void()>& work) const;
    /// Runs `work` on rank 0, and gives every rank its result or its error.
    Bytes from_root(const std::function<Bytes()>& work) const;

    /// For an object that outlives MPI.
    void free();

private:
    MPI_Comm comm_ = MPI_COMM_NULL;
    int rank_ = 0;
    int size_ = 0;
};

/// The exception being handled, as an error that names this rank.
Error rank_error(int rank);

}  // namespace slabio::detail
