#pragma once

#include <cstdint>
#include <map>

#include "comm/communicator.hpp"

namespace slabio::detail {

/// Lets two ranks of a writer wait for each other outside its meetings. Each rings at the other's door. One
/// that is at a meeting cannot answer until all have come there, so it summons whoever rings.
///
/// Meetings are numbered from 1. A summons precedes the summoner's own ring, so none is left unread.
class Doorbell {
public:
    explicit Doorbell(const Communicator& comm) : comm_(comm) {}

    /// Starts to wait for `rank`.
    void ring(int rank);
    /// Whether that rank has rung too, which ends the wait.
    [[nodiscard]] bool is_answered();
    /// The latest meeting that this rank was summoned to.
    [[nodiscard]] std::uint64_t summons() const { return summons_; }

    /// To be called again and again during a meeting.
    void summon_callers(std::uint64_t meeting);

private:
    struct Caller {
        std::size_t rings = 0;
        std::uint64_t summoned_to = 0;
    };

    void send(int rank, std::uint64_t meeting);
    void receive_all();

    const Communicator& comm_;
    std::map<int, Caller> callers_;
    int awaited_ = MPI_PROC_NULL;
    std::uint64_t summons_ = 0;
};

}  // namespace slabio::detail
