#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>

#include <slabio/error.hpp>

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
inline constexpr Flags may_withdraw = 1U << 1U;  ///< it may stop waiting at this sync point, and come again
inline constexpr Flags is_leaving = 1U << 2U;    ///< it may stop waiting for good: an exception is unwinding
inline constexpr Flags withdrew = 1U << 3U;      ///< so this sync point counts for nothing
inline constexpr Flags is_gone = 1U << 4U;       ///< so there will be no other
inline constexpr Flags first_free_flag = 1U << 5U;

/// What the coordinator needs of the network. `MpiLink` is the real one, and a simulation has its own.
class RankLink {
public:
    using Reduction = std::uint64_t;

    RankLink() = default;
    virtual ~RankLink() = default;
    RankLink(const RankLink&) = delete;
    RankLink& operator=(const RankLink&) = delete;

    [[nodiscard]] virtual int rank() const = 0;
    /// Starts a reduction over all ranks. They match in the order in which each rank starts them.
    virtual Reduction start(Flags own) = 0;
    /// Never waits. A result can be had only until a later reduction's is asked for.
    virtual std::optional<Flags> result(Reduction reduction) = 0;
    /// Collective. The error of the lowest rank that has one.
    virtual Error first_error(const std::optional<Error>& own) = 0;
    /// Calls any rank that is waiting for this one elsewhere to a sync point.
    virtual void summon(std::uint64_t /*sync_point*/) {}
    /// Whether there is such a rank.
    virtual bool is_awaited_elsewhere() { return false; }
};

/// The ranks' sync points, and the one way in which a failure reaches all of them.
///
/// Every collective call of a writer starts at a sync point, which is one and the same reduction of what each
/// rank wants. So ranks that are in different calls still meet, and can serve one another instead of hanging.
///
/// MPI cannot withdraw from a reduction. So where a rank has said that it might stop waiting, a second
/// reduction follows, in which each says whether it is still there. One that goes starts that on its way out.
///
/// A rank keeps its first failure, and skips its work from then on. The next sync point or agreement tells
/// all ranks, and ends the coordination.
class Coordinator {
public:
    using Clock = std::chrono::steady_clock;
    using Warn = std::function<void(std::chrono::seconds waited)>;

    Coordinator(RankLink& link, Profile& profile) : link_(link), profile_(profile) {}

    // A sync point, without waiting.

    void arrive(Flags own);
    /// All ranks' flags, once all have arrived.
    [[nodiscard]] std::optional<Flags> poll();
    /// Whether `poll` has yet to give the result of this rank's last arrival.
    [[nodiscard]] bool is_at_sync_point() const { return arrival_.has_value(); }
    /// One that this rank has withdrawn from does not count yet: MPI may need its help to finish that.
    [[nodiscard]] std::uint64_t sync_points_passed() const { return sync_points_ - (arrival_ ? 1 : 0); }

    // The same, with waiting.

    /// Polls until there is a result. After the `deadline`, a rank that may withdraw or is leaving does so,
    /// and gets nothing for now.
    std::optional<Flags> await(const Warn& warn, std::optional<Clock::time_point> deadline = {});
    /// For a rank that is leaving, and that has waited in vain: tells those that come later.
    void leave();
    /// Calls `warn` each time that a wait has become unusually long: twice as long as any before.
    void wait_until(const std::function<bool()>& is_over, const Warn& warn);
    /// The shortest wait that is unusual; 0 if none is.
    void warn_after(std::chrono::seconds wait) { unusual_wait_ = wait; }

    // Failures.

    /// Runs `work` unless this rank has failed, and keeps its failure.
    void attempt(const std::function<void()>& work);
    /// The same, but `work` runs in any case, since other ranks cannot finish a collective call without it.
    void insist(const std::function<void()>& work);
    void throw_if_failed() const;
    /// `attempt`, and then that.
    void attempt_or_throw(const std::function<void()>& work);
    /// Collective. Combines the ranks' flags. If any has failed, all throw its error, and it is the end.
    Flags agree(Flags own = 0);
    /// Collective. A step that must succeed on all ranks before any goes on. It must not communicate.
    void agree_on(const std::function<void()>& work);
    /// Collective, after a sync point that says `has_failed`.
    [[nodiscard]] Error first_error() { return link_.first_error(failure_); }
    /// Throws `error`, as every later call of the writer will.
    [[noreturn]] void end_with(const Error& error);

    /// This rank's own until the end; then the reason for the end.
    [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }
    [[nodiscard]] bool has_ended() const { return has_ended_; }

private:
    struct Arrival {
        Flags own;
        RankLink::Reduction reduction;
        std::optional<Flags> all{};
        std::optional<RankLink::Reduction> presence{};
        bool has_withdrawn = false;
    };

    RankLink& link_;
    Profile& profile_;
    std::optional<Arrival> arrival_;
    std::uint64_t sync_points_ = 0;
    std::chrono::milliseconds unusual_wait_{};
    std::optional<Error> failure_;
    bool has_ended_ = false;
};

}  // namespace slabio::detail
