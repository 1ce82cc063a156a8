#pragma once

// On a shared file system, the kernel's locks may hold within a node only, or outlive a dead node for hours.
// So there a writer has a *lease*: a lock file that names it, and in which it gives a sign of life every
// tenth of its time-out (docs/format.md). Another writer takes over a lease that has been silent for that
// long.
//
// The old writer may only have stalled. So each rank that writes looks once in such a tenth whether the lease
// is still its job's, and the new writer waits for two of them before it touches anything.

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>

#include "support/file_system.hpp"

#include "support/thread_pool.hpp"

namespace slabio::detail {

std::filesystem::path lock_path(const std::filesystem::path& file);

/// What the other ranks need to know of a lease.
struct LeaseTerms {
    std::uint64_t token = 0;  ///< 0: there is none
    double timeout = 0;       ///< seconds; 0: it is never taken over
    FileIdentity lock_file{};
};

/// Lets a rank know that its job still has the lease. Any thread may use it.
class LeaseGuard {
public:
    LeaseGuard(PosixFile lock_file, const LeaseTerms& terms) : file_(std::move(lock_file)), terms_(terms) {}

    /// To be called before each write. Throws if the lease is gone.
    void confirm();

private:
    PosixFile file_;
    LeaseTerms terms_;
    std::mutex mutex_;
    std::chrono::steady_clock::time_point good_until_{};
};

/// Rank 0's hold on it.
class Lease {
public:
    /// How long a lease that is there must be silent.
    enum class Patience {
        timeout,  ///< the longer of its holder's and the new one's, and for ever if either is 0
        few_signs,
    };

    /// Waits, if there is a lease, until its holder gives a sign of life, and then throws; or until it can
    /// take over.
    Lease(const std::filesystem::path& file, double timeout, Patience patience = Patience::timeout);
    /// Removes the lock file, if it is still this one's.
    ~Lease();
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    [[nodiscard]] const LeaseTerms& terms() const { return terms_; }
    /// The dead writer that it has taken over from, in words; empty if there was none.
    [[nodiscard]] const std::string& predecessor() const { return predecessor_; }
    void confirm() { guard_.value().confirm(); }

private:
    bool try_to_acquire(const std::filesystem::path& file, Patience patience);
    void give_signs_of_life();

    LeaseTerms terms_;
    std::string predecessor_;
    std::optional<PosixFile> file_;
    std::optional<LeaseGuard> guard_;
    std::mutex mutex_;
    std::condition_variable ending_;
    bool has_ended_ = false;
    ThreadPool pool_{1, "slabio-lease"};
};

}  // namespace slabio::detail
