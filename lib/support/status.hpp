// How a failure on one rank reaches all of them.
//
// A rank that simply threw would leave the others waiting in their next collective call. So it keeps the
// failure in a `Status`, skips its own work from then on, and still makes the calls that others depend on.
// At the end the ranks *agree*: if any has failed, all throw the error of the lowest such rank.
// `Communicator::agree` does that for one call. A writer's `Coordinator` is a status that lasts for good.
#pragma once

#include <exception>
#include <optional>
#include <string>

#include "support/fail.hpp"

namespace slabio::detail {

class Status {
public:
    /// A failure is kept as it was thrown.
    Status() = default;
    /// A failure becomes an `Error` whose message starts with "rank 3".
    explicit Status(int rank) : rank_(rank) {}

    /// Runs `work` unless there has been a failure, and keeps its failure.
    template <class Work>
    void attempt(Work&& work) {
        if (!failure_) {
            insist(work);
        }
    }

    /// The same, but `work` runs in any case, since other ranks cannot finish without it.
    template <class Work>
    void insist(Work&& work) {
        try {
            work();
        } catch (const std::exception&) {
            if (!failure_) {
                failure_ = current_error(rank_ ? fmt::format("rank {}", *rank_) : "");
                original_ = rank_ ? nullptr : std::current_exception();
            }
        }
    }

    /// The first.
    [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }

    void throw_if_failed() const {
        if (original_) {
            std::rethrow_exception(original_);
        }
        if (failure_) {
            throw Error(*failure_);
        }
    }

    template <class Work>
    void attempt_or_throw(Work&& work) {
        attempt(work);
        throw_if_failed();
    }

protected:
    void replace_failure(const Error& error) { failure_ = error; }

private:
    std::optional<int> rank_;
    std::optional<Error> failure_;
    std::exception_ptr original_;
};

/// For work whose failure is no error. Returns whether it succeeded.
template <class Work>
bool try_to(Work&& work) {
    try {
        work();
        return true;
    } catch (const std::exception&) {
        return false;
    }
}

}  // namespace slabio::detail
