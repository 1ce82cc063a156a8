#include "transport/io_threads.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// Bounds what the queue itself takes of the memory, where writes are tiny.
constexpr std::size_t most_queued_writes = 1024;
constexpr std::size_t most_unsettled_writes = 32;

}  // namespace

void IoThreads::stop() {
    {
        const std::lock_guard lock(mutex_);
        is_stopping_ = true;
    }
    for_writers_.notify_all();
    for_tasks_.notify_all();
    pool_.join();
}

void IoThreads::start() {
    for (; threads_started_ <= writer_threads; ++threads_started_) {
        pool_.start(
            [this, is_for_tasks = threads_started_ == 0] { is_for_tasks ? run_tasks() : run_writes(); });
    }
}

IoThreads::Ticket IoThreads::write(std::size_t begin, std::size_t end, Work work) {
    start();
    wait_for_writes(writes_queued_ - std::min<Ticket>(writes_queued_, most_queued_writes));
    {
        const std::lock_guard lock(mutex_);
        writes_.push_back({begin, end, last_barrier_, std::move(work)});
    }
    for_writers_.notify_one();
    return ++writes_queued_;
}

IoThreads::Ticket IoThreads::write_here_if_idle(std::size_t begin, std::size_t end, Work work) {
    start();
    std::unique_lock lock(mutex_);
    if (failure_ || !writes_.empty() || last_barrier_ > tasks_done_) {
        lock.unlock();
        return write(begin, end, std::move(work));
    }
    run_unlocked(lock, std::move(work));
    run_unlocked(lock, settle_);
    writes_done_ += failure_ ? 0U : 1U;
    wake_those_with_work();
    return ++writes_queued_;
}

IoThreads::Ticket IoThreads::add_task(Ticket awaited_write, Work task) {
    start();
    rethrow_failure();
    {
        const std::lock_guard lock(mutex_);
        tasks_.push_back({awaited_write, std::move(task)});
    }
    for_tasks_.notify_one();
    return ++tasks_queued_;
}

IoThreads::Ticket IoThreads::after_writes(Work task) {
    return add_task(writes_queued_, std::move(task));
}

IoThreads::Ticket IoThreads::writes_done() const {
    const std::lock_guard lock(mutex_);
    return writes_done_;
}

IoThreads::Ticket IoThreads::tasks_done() const {
    const std::lock_guard lock(mutex_);
    return tasks_done_;
}

void IoThreads::wait_for_progress(std::chrono::microseconds most) const {
    std::unique_lock lock(mutex_);
    progress_.wait_for(lock, most);
}

void IoThreads::wait_for_writes(Ticket ticket) const {
    std::unique_lock lock(mutex_);
    progress_.wait(lock, [&] { return failure_ || writes_done_ >= ticket; });
    if (failure_) {
        std::rethrow_exception(failure_);
    }
}

void IoThreads::wait_for_tasks(Ticket ticket) const {
    std::unique_lock lock(mutex_);
    progress_.wait(lock, [&] { return failure_ || tasks_done_ >= ticket; });
    if (failure_) {
        std::rethrow_exception(failure_);
    }
}

bool IoThreads::can_start_a_write() const {
    if (started_ == writes_.size() || writes_[started_].awaited_task > tasks_done_) {
        return false;
    }
    const Write& next = writes_[started_];
    return std::none_of(writes_.begin(), writes_.begin() + static_cast<std::ptrdiff_t>(started_),
                        [&](const Write& earlier) {
                            return !earlier.is_done && earlier.begin < next.end && next.begin < earlier.end;
                        });
}

bool IoThreads::can_start_a_task() const {
    return !tasks_.empty() && tasks_.front().awaited_write <= writes_done_;
}

/// The work lets go of its memory before the lock is taken again.
void IoThreads::run_unlocked(std::unique_lock<std::mutex>& lock, Work work) {
    lock.unlock();
    std::exception_ptr failure;
    try {
        work();
    } catch (const std::exception&) {
        failure = std::current_exception();
    }
    work = nullptr;
    lock.lock();
    failure_ = failure_ ? failure_ : failure;
}

void IoThreads::wake_those_with_work() {
    progress_.notify_all();
    if (failure_ || can_start_a_write()) {
        for_writers_.notify_all();
    }
    if (failure_ || can_start_a_task()) {
        for_tasks_.notify_one();
    }
}

void IoThreads::run_writes() {
    std::unique_lock lock(mutex_);
    for (;;) {
        for_writers_.wait(lock, [&] { return is_stopping_ || failure_ || can_start_a_write(); });
        if (is_stopping_ || failure_) {
            return;
        }
        Write& write = writes_[started_++];
        ++running_;
        run_unlocked(lock, std::exchange(write.work, nullptr));
        unsettled_.push_back(&write);
        if ((--running_ == 0 && !can_start_a_write()) || unsettled_.size() >= most_unsettled_writes) {
            const std::vector<Write*> settling = std::exchange(unsettled_, {});
            run_unlocked(lock, settle_);
            std::ranges::for_each(settling, [&](Write* each) { each->is_done = !failure_; });
        }
        for (; !writes_.empty() && writes_.front().is_done; writes_.pop_front()) {
            --started_;
            ++writes_done_;
        }
        wake_those_with_work();
    }
}

void IoThreads::run_tasks() {
    using namespace std::chrono_literals;
    std::unique_lock lock(mutex_);
    const auto has_work = [&] { return is_stopping_ || failure_ || can_start_a_task(); };
    bool has_chore = false;
    for (std::chrono::microseconds pause = 1ms;;
         pause = std::min<std::chrono::microseconds>(2 * pause, 50ms)) {
        if (has_chore) {
            for_tasks_.wait_for(lock, pause, has_work);
        } else {
            for_tasks_.wait(lock, has_work);
        }
        if (is_stopping_ || failure_) {
            break;
        }
        if (can_start_a_task()) {
            Work task = std::move(tasks_.front().work);
            tasks_.pop_front();
            run_unlocked(lock, std::move(task));
            tasks_done_ += failure_ ? 0U : 1U;
            wake_those_with_work();
            pause = 500us;
        }
        if (!failure_) {
            run_unlocked(lock, [&] { has_chore = chore_(); });
        }
    }
    if (failure_) {
        wake_those_with_work();
        run_unlocked(lock, on_failure_);
    }
}

}  // namespace slabio::detail
