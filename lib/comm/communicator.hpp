#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <slabio/error.hpp>

#include "support/message.hpp"
#include "support/status.hpp"

namespace slabio::detail {

/// Message tags, one for each conversation.
enum Tag : int {
    sparse_tag = 1,
    rounds_tag,
    data_tag,
    gather_tag,
    reduce_tag,
    handshake_tag,
    posted_tag,
    closed_tag,
    letter_tag,
    values_tag
};

/// A duplicate of the caller's communicator, so that slabio's messages never meet the program's.
/// Every member function but the accessors is collective.
class Communicator {
public:
    struct Adopted {};

    explicit Communicator(MPI_Comm comm);
    /// With none, it is this process alone, and makes no call of MPI.
    explicit Communicator(std::optional<MPI_Comm> comm);
    /// Takes over one that slabio has made itself.
    Communicator(MPI_Comm comm, Adopted /*unused*/);
    ~Communicator() { free(); }
    Communicator(const Communicator&) = delete;
    Communicator& operator=(const Communicator&) = delete;

    [[nodiscard]] MPI_Comm handle() const { return comm_; }
    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int size() const { return size_; }
    [[nodiscard]] bool is_alone() const { return is_alone_; }
    [[nodiscard]] bool is_root() const { return rank_ == 0; }
    /// Not collective. What some ranks of `group` are here. Throws unless all of the group's are here.
    [[nodiscard]] std::vector<int> ranks_of(MPI_Comm group, const std::vector<int>& ranks) const;

    [[nodiscard]] std::uint64_t allreduce(std::uint64_t value, MPI_Op op) const;
    /// The sum over the ranks before this one.
    [[nodiscard]] std::uint64_t sum_before(std::uint64_t value) const;
    /// `root`'s bytes, of any size.
    [[nodiscard]] Bytes broadcast(Bytes bytes, int root = 0) const;
    /// Every rank's bytes, of any size, end to end on rank 0; nothing on the others.
    [[nodiscard]] Bytes gather(ByteSpan bytes) const;
    /// The same, but on all ranks.
    [[nodiscard]] Bytes all_gather(ByteSpan bytes) const { return broadcast(gather(bytes)); }
    using Take = std::function<void(ByteSpan)>;
    /// Like `gather`, but each rank has `pour` hand over its bytes in parts, and rank 0 gets those in the
    /// order of the ranks. They stream up a tree, so no rank holds more than a few, or hears from more than
    /// log₂(ranks) others. Neither function may throw.
    void gather(const std::function<void(const Take&)>& pour, const Take& take) const;
    /// Up the same tree, each rank that has children, and rank 0, passes on what `merge` makes of its own
    /// bytes and theirs. That must not throw.
    [[nodiscard]] Bytes fold(Bytes bytes, const std::function<Bytes(ByteSpan)>& merge) const;

    /// The error of the lowest rank that has one.
    [[nodiscard]] std::optional<Error> first_error(const std::optional<Error>& own) const;
    /// If any rank has failed, every rank throws that error.
    void agree(const Status& status) const;
    /// Runs `work`, which must not communicate. If it throws on any rank, every rank throws that error.
    void all_or_none(const std::function<void()>& work) const;

    /// What a rank is about to do, in words that follow "rank 3".
    struct Claim {
        std::string text;
        bool flag = false;
    };
    /// The same, in which this rank is called `name`; and every rank throws unless all make the same claim.
    /// Returns whether any has its flag set.
    bool agree_on_claim(int name, const std::function<Claim()>& work) const;

    /// Runs `work` on rank 0. If it throws, every rank throws that error.
    void on_root(const std::function<void()>& work) const;
    /// The same, and every rank gets its result.
    Bytes from_root(const std::function<Bytes()>& work) const;

    /// For an object that outlives MPI.
    void free();

private:
    void adopt(MPI_Comm comm);
    void send(ByteSpan bytes, int rank) const;
    void receive_behind(Bytes& bytes, int rank) const;

    MPI_Comm comm_ = MPI_COMM_NULL;
    int rank_ = 0;
    int size_ = 1;
    bool is_alone_ = false;
};

/// The children of a rank in the tree of `fold`, whose subtrees follow it in the order of the ranks.
std::vector<int> children_in_tree(int rank, int ranks);

}  // namespace slabio::detail
