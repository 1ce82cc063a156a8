#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "support/thread_pool.hpp"

namespace slabio::detail {

/// A thread that stands in for the program between its calls, for work that is due at some time. It starts
/// when first needed, sleeps when idle, and takes no signals.
class Keeper {
public:
    using Time = std::chrono::steady_clock::time_point;

    /// `work` runs while the thread has `turn`, must not throw, and returns when it is next due.
    Keeper(std::recursive_mutex& turn, std::function<Time()> work) : turn_(turn), work_(std::move(work)) {}
    /// The caller may have `turn`.
    ~Keeper();
    Keeper(const Keeper&) = delete;
    Keeper& operator=(const Keeper&) = delete;

    /// The work is due then at the latest. The caller has `turn`.
    void wake_by(Time time);

private:
    void run();

    std::recursive_mutex& turn_;
    std::function<Time()> work_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::atomic<Time> due_ = Time::max();
    bool is_stopping_ = false;
    bool has_started_ = false;
    ThreadPool pool_{1};  ///< last, so that it stops first
};

}  // namespace slabio::detail
