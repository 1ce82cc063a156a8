#include "support/thread_pool.hpp"

#include <pthread.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <deque>
#include <list>
#include <mutex>
#include <thread>

#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// While it lives, this thread blocks all signals, and so do the threads that it starts, for good.
class BlockedSignals {
public:
    BlockedSignals() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before_);
    }
    ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
    BlockedSignals(const BlockedSignals&) = delete;
    BlockedSignals& operator=(const BlockedSignals&) = delete;

private:
    sigset_t before_{};
};

}  // namespace

Job::Job(std::function<void()> work) : work_(std::move(work)), process_(::getpid()) {}

void Job::run() {
    if (State expected = State::waiting; state_.compare_exchange_strong(expected, State::running)) {
        try {
            std::exchange(work_, nullptr)();
        } catch (...) {
            failure_ = std::current_exception();
        }
        state_ = State::done;
        state_.notify_all();
    }
}

void Job::cancel() noexcept {
    if (State expected = State::waiting;
        !state_.compare_exchange_strong(expected, State::done) && process_ == ::getpid()) {
        state_.wait(State::running);
    }
}

void Job::finish() {
    run();
    cancel();
    if (state_ != State::done) {
        fail(ErrorCode::internal, "the work was left to a thread of the parent process");
    }
    if (failure_) {
        std::rethrow_exception(failure_);
    }
}

struct ThreadPool::State {
    pid_t process = ::getpid();
    std::mutex mutex;
    std::deque<std::shared_ptr<Job>> jobs;
    std::list<std::thread> working;
    std::list<std::thread> ended;

    void work(std::list<std::thread>::iterator self) {
        std::unique_lock lock(mutex);
        while (!jobs.empty()) {
            std::shared_ptr<Job> job = std::move(jobs.front());
            jobs.pop_front();
            lock.unlock();
            std::exchange(job, nullptr)->run();
            lock.lock();
        }
        ended.splice(ended.end(), working, self);
        has_ended.notify_all();
    }

    std::condition_variable has_ended;
};

ThreadPool::ThreadPool(std::size_t most_threads, const char* thread_name)
    : most_threads_(most_threads), thread_name_(thread_name), state_(std::make_unique<State>()) {}

ThreadPool::~ThreadPool() {
    {
        const std::lock_guard lock(state().mutex);
        state_->jobs.clear();
    }
    join();
}

// The parent's threads are not here to be joined, and one of them may have held the lock.
ThreadPool::State& ThreadPool::state() {
    if (state_->process != ::getpid()) {
        std::ignore = std::exchange(state_, std::make_unique<State>()).release();
    }
    return *state_;
}

std::shared_ptr<Job> ThreadPool::start(std::function<void()> work) {
    State& own = state();
    const std::lock_guard lock(own.mutex);
    for (; !own.ended.empty(); own.ended.pop_front()) {
        own.ended.front().join();
    }
    if (own.working.size() < most_threads_) {
        const BlockedSignals blocked;
        const auto self = own.working.emplace(own.working.end());
        try {
            *self = std::thread(&State::work, &own, self);
        } catch (const std::system_error& error) {
            own.working.erase(self);
            fail(ErrorCode::io, "cannot start an I/O thread: {}", error.code().message());
        }
        pthread_setname_np(self->native_handle(), thread_name_);
    }
    return own.jobs.emplace_back(std::make_shared<Job>(std::move(work)));
}

void ThreadPool::join() {
    State& own = state();
    std::unique_lock lock(own.mutex);
    own.has_ended.wait(lock, [&] { return own.working.empty(); });
    for (; !own.ended.empty(); own.ended.pop_front()) {
        own.ended.front().join();
    }
}

}  // namespace slabio::detail
