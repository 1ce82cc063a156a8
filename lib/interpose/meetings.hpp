#pragma once

#include <mpi.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>

namespace slabio::interpose {

/// What a rank brings to a meeting. All learn the largest of each number.
struct Note {
    std::int64_t call = 0;         ///< stands for the call that it is in
    std::int64_t rows = 0;         ///< that it needs of an unlimited dimension
    std::int64_t has_puts = 0;     ///< that no fence has ordered
    std::int64_t has_gets = 0;     ///< likewise
    std::int64_t has_changes = 0;  ///< of the definitions
    std::int64_t has_no_changes = 0;
    std::int64_t has_lack = 0;  ///< it has met something that slabio lacks
    std::int64_t needs_fence = 0;
    std::int64_t has_batch = 0;     ///< of puts, for this call
    std::int64_t calls_differ = 0;  ///< only in the result
    std::int64_t hosts_differ = 0;  ///< likewise
};

/// Every collective call starts with one and the same reduction, so ranks that are in different calls still
/// meet.
///
/// A rank that only *tries* to meet may give up. MPI cannot withdraw from a reduction, so a second one
/// follows then, in which each says whether it is still there. A rank that gives up starts that on its way
/// out.
class Meetings {
public:
    using Clock = std::chrono::steady_clock;

    /// Collective. While it waits, it calls `work`, which returns whether there was any. `name` starts its
    /// warnings.
    Meetings(MPI_Comm comm, std::string name, std::function<bool()> work);

    [[nodiscard]] MPI_Comm comm() const { return comm_; }
    Note meet(const Note& own);
    /// Nothing unless all ranks try at the same time.
    std::optional<Note> try_to_meet(const Note& own);
    /// Collective, after a meeting.
    void close();

private:
    /// It halves each time that the others do not come, since some programs' never do.
    static constexpr std::chrono::milliseconds longest_patience{10'000};

    struct Numbers {
        Note note;
        std::int64_t negated_call = 0;
        std::int64_t host = 0;
        std::int64_t negated_host = 0;
        std::int64_t tries = 0;
        std::int64_t insists = 0;
        std::int64_t is_gone = 0;
    };
    struct Reduction {
        Numbers numbers;
        MPI_Request request = MPI_REQUEST_NULL;
    };

    void start(const Numbers& own);
    /// Of the last reduction.
    std::optional<Numbers> result(Clock::time_point deadline = Clock::time_point::max());
    [[nodiscard]] Numbers numbers_of(const Note& own, bool tries) const;

    MPI_Comm comm_ = MPI_COMM_NULL;
    std::string name_;
    std::function<bool()> work_;
    std::chrono::seconds unusual_wait_{20};
    std::int64_t host_ = 0;
    std::deque<Reduction> reductions_;
    std::chrono::milliseconds patience_ = longest_patience;
};

}  // namespace slabio::interpose
