#pragma once

#include <cstdint>
#include <map>

#include "comm/communicator.hpp"

namespace slabio::detail {

/// Lets two ranks of a writer wait for each other outside its sync points: each sends the other a greeting.
/// A rank that waits at a sync point cannot answer until all have come there, so it summons whoever greets
/// it.
///
/// Sync points are numbered from 1. A summons precedes the summoner's own greeting, so none is left unread.
class PairHandshake {
public:
    explicit PairHandshake(const Communicator& comm) : comm_(comm) {}

    /// Starts to wait for `rank`.
    void greet(int rank);
    /// Whether that rank has greeted this one too, which ends the wait.
    [[nodiscard]] bool is_answered();
    /// The latest sync point that this rank was summoned to.
    [[nodiscard]] std::uint64_t summons() const { return summons_; }

    /// To be called again and again while this rank waits at a sync point.
    void summon_callers(std::uint64_t sync_point);

private:
    struct Caller {
        std::size_t greetings = 0;
        std::uint64_t summoned_to = 0;
    };

    void send(int rank, std::uint64_t sync_point);
    void receive_all();

    const Communicator& comm_;
    std::map<int, Caller> callers_;
    int awaited_ = MPI_PROC_NULL;
    std::uint64_t summons_ = 0;
};

}  // namespace slabio::detail
