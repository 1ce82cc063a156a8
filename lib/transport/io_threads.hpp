#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

#include "support/thread_pool.hpp"

namespace slabio::detail {

/// One rank's I/O threads: two that write, and one for the *tasks* that come after writes, such as syncs.
///
/// Writes start in the order in which they were queued, and two that overlap never run at once. Tasks run in
/// order, each after the writes that were queued before it. The first failure drops all later work, and is
/// thrown by each call from then on. The threads start when first needed, sleep when idle, and take no
/// signals. The work must make no MPI call. Only one thread at a time may call these functions.
class IoThreads {
public:
    using Work = std::function<void()>;
    /// How many writes, or tasks, were queued up to some point.
    using Ticket = std::uint64_t;

    /// The task thread runs `on_failure` once, if it comes to that. After each task it runs `chore`, and
    /// again and again for as long as that returns true. A write is done once `settle` has run after it,
    /// which serves several where they follow one another closely.
    IoThreads(
        Work on_failure, std::function<bool()> chore, Work settle = [] {})
        : on_failure_(std::move(on_failure)), chore_(std::move(chore)), settle_(std::move(settle)) {}
    /// Waits for the work that is running, and drops the rest.
    ~IoThreads() { stop(); }
    void stop();
    IoThreads(const IoThreads&) = delete;
    IoThreads& operator=(const IoThreads&) = delete;

    /// `work` touches only the file's bytes from `begin` to `end`.
    Ticket write(std::size_t begin, std::size_t end, Work work);
    /// The same, but on this thread, if nothing has to come before it. That is faster than waking a thread
    /// for a few bytes.
    Ticket write_here_if_idle(std::size_t begin, std::size_t end, Work work);
    Ticket after_writes(Work task);
    /// A task that waits for no write of its own accord.
    Ticket after_tasks(Work task) { return add_task(0, std::move(task)); }
    /// Like `after_writes`, and all later writes wait for it.
    Ticket between_writes(Work task) { return last_barrier_ = after_writes(std::move(task)); }

    [[nodiscard]] Ticket writes_queued() const { return writes_queued_; }
    [[nodiscard]] Ticket tasks_queued() const { return tasks_queued_; }
    [[nodiscard]] Ticket writes_done() const;
    [[nodiscard]] Ticket tasks_done() const;

    void wait_for_writes(Ticket ticket) const;
    /// Until the next write or task is done, or for so long.
    void wait_for_progress(std::chrono::microseconds most) const;
    void wait_for_tasks(Ticket ticket) const;
    void wait_for_barrier() const { wait_for_tasks(last_barrier_); }
    /// Returns at once.
    void rethrow_failure() const { wait_for_writes(0); }

private:
    /// With two, the disk has the next write while a thread prepares another.
    static constexpr std::size_t writer_threads = 2;

    struct Write {
        std::size_t begin;
        std::size_t end;
        Ticket awaited_task;
        Work work;
        bool is_done = false;
    };
    struct Task {
        Ticket awaited_write;
        Work work;
    };

    Ticket add_task(Ticket awaited_write, Work task);
    void start();
    [[nodiscard]] bool can_start_a_write() const;
    [[nodiscard]] bool can_start_a_task() const;
    void run_unlocked(std::unique_lock<std::mutex>& lock, Work work);
    void wake_those_with_work();
    void run_writes();
    void run_tasks();

    Work on_failure_;
    std::function<bool()> chore_;
    Work settle_;
    Ticket writes_queued_ = 0;
    Ticket tasks_queued_ = 0;
    Ticket last_barrier_ = 0;  ///< the task that new writes wait for

    mutable std::mutex mutex_;  ///< for all that follows
    mutable std::condition_variable progress_;
    std::condition_variable for_writers_;
    std::condition_variable for_tasks_;
    std::deque<Write> writes_;  ///< from the first that is not done
    std::size_t started_ = 0;   ///< of those
    std::size_t running_ = 0;
    std::vector<Write*> unsettled_;
    Ticket writes_done_ = 0;
    std::deque<Task> tasks_;
    Ticket tasks_done_ = 0;
    std::exception_ptr failure_;
    bool is_stopping_ = false;
    std::size_t threads_started_ = 0;
    ThreadPool pool_{writer_threads + 1};
};

}  // namespace slabio::detail
