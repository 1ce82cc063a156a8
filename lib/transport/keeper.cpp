#include "transport/keeper.hpp"

#include <pthread.h>

#include "support/blocked_signals.hpp"
#include "support/fail.hpp"

namespace slabio::detail {

Keeper::~Keeper() {
    if (thread_.joinable()) {
        {
            const std::lock_guard lock(mutex_);
            is_stopping_ = true;
        }
        changed_.notify_one();
        thread_.join();
    }
}

void Keeper::wake_by(Time time) {
    if (time >= due_.load()) {
        return;
    }
    const std::lock_guard lock(mutex_);
    due_ = time;
    changed_.notify_one();
    if (!thread_.joinable()) {
        const BlockedSignals blocked;
        thread_ = at("cannot start an I/O thread", [&] { return std::thread(&Keeper::run, this); });
        pthread_setname_np(thread_.native_handle(), "slabio-io");
    }
}

void Keeper::run() {
    for (std::unique_lock lock(mutex_); !is_stopping_;) {
        if (const Time due = due_; due == Time::max()) {
            changed_.wait(lock);
        } else if (std::chrono::steady_clock::now() < due) {
            changed_.wait_until(lock, due);
        } else if (const std::unique_lock turn(turn_, std::try_to_lock); turn) {
            due_ = work_();
        } else {
            changed_.wait_for(lock, std::chrono::milliseconds(10));  // The program is in a call.
        }
    }
}

}  // namespace slabio::detail
