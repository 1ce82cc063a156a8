#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>

#include "writer/doorbell.hpp"

namespace slabio::detail {

/// What a rank brings to a meeting. All ranks' are combined, so each sees what the others want.
enum Intent : std::uint64_t {
    wants_exchange = 1U << 0U,    ///< a scheduled exchange
    wants_scheduled = 1U << 1U,   ///< a scheduled checkpoint
    wants_checkpoint = 1U << 2U,  ///< `Writer::checkpoint`
    wants_plan = 1U << 3U,
    wants_close = 1U << 4U,
    wants_put_all = 1U << 5U,
    wants_step = 1U << 6U,
    wants_rewind = 1U << 7U,
    is_leaving = 1U << 8U,  ///< an exception is destroying its writer
    has_failed = 1U << 9U,
    has_unsaved = 1U << 10U,
    has_waiting = 1U << 11U,  ///< puts that have not reached the file
    /// Set by `Meetings` alone: a leaving rank gave up waiting, and joins nothing further.
    is_gone = 1U << 12U,
    wants_reduced = 1U << 13U,  ///< it was summoned from a `put_reduced`
};

/// Every collective step of a writer starts with the same call, so ranks that are in different calls of the
/// writer still meet, and can serve one another instead of hanging.
class Meetings {
public:
    explicit Meetings(const Communicator& comm) : comm_(comm), doorbell_(comm) {}

    using Warn = std::function<void(std::chrono::seconds waited)>;

    /// The shortest wait that is unusual; 0 if none is.
    void warn_after(std::chrono::seconds wait) { unusual_wait_ = wait; }

    /// Collective. Returns all ranks' intents combined. With a `patience`, gives up after that long.
    /// Otherwise it calls `warn` each time that the wait has become unusually long: twice as long as any
    /// before.
    std::uint64_t meet(std::uint64_t intents, const Warn& warn,
                       std::optional<std::chrono::milliseconds> patience = {});

    /// Waits until `rank` does the same for this one, and warns likewise. Calls `attend`, which must `meet`
    /// once, for each meeting that holds that rank up.
    void await_rank(int rank, const Warn& warn, const std::function<void()>& attend);

    /// Waits for a meeting that this rank gave up on. Until then, this object must stay where it is.
    void drain();

private:
    void start(std::size_t step, std::uint64_t value);
    bool all_have_come();
    void await(const std::function<bool()>& is_over, const Warn& warn);

    const Communicator& comm_;
    Doorbell doorbell_;
    std::uint64_t count_ = 0;
    std::chrono::milliseconds unusual_wait_{};
    std::array<std::uint64_t, 2> values_{};
    std::array<MPI_Request, 2> requests_{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
};

}  // namespace slabio::detail
