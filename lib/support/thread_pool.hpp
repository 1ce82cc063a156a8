#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>

namespace slabio::detail {

/// Work that has been given to a pool.
class Job {
public:
    explicit Job(std::function<void()> work);

    /// Does the work on this thread, unless another has started it.
    void run();
    /// The same, and then waits for its end, and throws its failure. In a forked process, work that one of
    /// the parent's threads was doing has failed.
    void finish();
    /// Keeps it from starting, or else waits for its end.
    void cancel() noexcept;

private:
    enum class State : std::uint8_t { waiting, running, done };

    std::function<void()> work_;
    std::atomic<State> state_ = State::waiting;
    std::exception_ptr failure_;
    pid_t process_;
};

/// All of the library's threads, but for OpenMP's in a scan, belong to a pool.
///
/// A thread starts when there is work for it, and ends when there is none, so an idle pool has no threads,
/// and a forked process can go on using it. The threads take no signals, and must make no MPI call.
class ThreadPool {
public:
    explicit ThreadPool(std::size_t most_threads, const char* thread_name = "slabio-io");
    /// Drops the jobs that have not started, and waits for the others.
    ~ThreadPool();
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;

    /// Jobs start in the order in which they came. Throws if a thread is needed and cannot be had.
    std::shared_ptr<Job> start(std::function<void()> work);
    /// Waits until all jobs are done, and the threads have ended.
    void join();

private:
    struct State;

    State& state();

    std::size_t most_threads_;
    const char* thread_name_;
    std::unique_ptr<State> state_;
};

}  // namespace slabio::detail
