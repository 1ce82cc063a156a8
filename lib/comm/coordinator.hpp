#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>

#include <deque>
#include <slabio/error.hpp>

#include "comm/communicator.hpp"
#include "comm/pair_handshake.hpp"
#include "support/profile.hpp"

namespace slabio::detail {

/// Bits that the ranks combine with a bitwise or, so that each sees what any of them says.
using Flags = std::uint64_t;

constexpr bool has(Flags flags, Flags any_of) {
    return (flags & any_of) != 0;
}

constexpr Flags flag_if(bool holds, Flags flag) {
    return holds ? flag : 0;
}

// The coordinator's own. Its users have the bits from `first_free_flag` on.
inline constexpr Flags has_failed = 1U << 0U;
inline constexpr Flags is_leaving = 1U << 1U;  ///< it may stop waiting for good: an exception is unwinding
inline constexpr Flags is_gone = 1U << 2U;     ///< it has, so there will be no other sync point
inline constexpr Flags first_free_flag = 1U << 3U;

/// A writer's sync points.
///
/// Every collective call of a writer starts at a sync point, which is one and the same reduction of what each
/// rank wants. So ranks that are in different calls still meet, and can serve one another instead of hanging.
///
/// MPI cannot withdraw from a reduction. So where a rank has said that it is leaving, a second
/// reduction follows, in which each says whether it is still there. One that goes starts that on its way out.
///
/// It is also the rank's status. The next sync point or agreement tells all ranks of a failure, and ends the
/// coordination. From then on, `failure` is the reason for the end.
class Coordinator : public Status {
public:
    using Clock = std::chrono::steady_clock;
    using Warn = std::function<void(std::chrono::seconds waited)>;

    /// Collective.
    Coordinator(const Communicator& comm, Profile& profile)
        : Status(comm.rank()), comm_(comm.handle()), handshake_(comm_), profile_(profile) {}

    /// All its waits call this again and again, which returns whether it has done something.
    std::function<bool()> while_waiting = [] { return false; };

    /// A sync point. Gives all ranks' flags, once all have arrived. A rank that `is_leaving` gives up at the
    /// `deadline`, and gets nothing.
    std::optional<Flags> meet(Flags own, const Warn& warn, Clock::time_point deadline);
    [[nodiscard]] std::uint64_t sync_points_passed() const { return sync_points_; }
    PairHandshake& handshake() { return handshake_; }

    /// Calls `warn` each time that a wait has become unusually long: twice as long as any before.
    void wait_until(const std::function<bool()>& is_over, const Warn& warn);
    /// The shortest wait that is unusual; 0 if none is.
    void warn_after(std::chrono::seconds wait) { unusual_wait_ = wait; }

    /// Collective. Combines the ranks' flags. If any has failed, all throw its error, and it is the end.
    Flags agree(Flags own = 0);
    /// Collective. A step that must succeed on all ranks before any goes on. It must not communicate.
    void agree_on(const std::function<void()>& work);
    /// Collective, after a sync point that says `has_failed`.
    [[nodiscard]] Error first_error() { return comm_.first_error(failure()).value(); }
    /// Throws `error`, as every later call of the writer will.
    [[noreturn]] void end_with(const Error& error);

    [[nodiscard]] bool has_ended() const { return has_ended_; }

    /// Collective. Waits for the reductions that this rank gave up on, and lets go of MPI. Until then, this
    /// object must stay where it is.
    void close();

private:
    struct Reduction {
        Flags flags;
        MPI_Request request = MPI_REQUEST_NULL;
    };

    void start(Flags own);
    /// Of the oldest reduction, which is then forgotten.
    std::optional<Flags> result();

    Communicator comm_;  ///< its own, since a reduction that a rank has given up on is still under way
    PairHandshake handshake_;
    Profile& profile_;
    std::deque<Reduction> reductions_;
    std::uint64_t sync_points_ = 0;
    std::chrono::milliseconds unusual_wait_{};
    bool has_ended_ = false;
};

}  // namespace slabio::detail
