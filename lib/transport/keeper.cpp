#include "transport/keeper.hpp"

namespace slabio::detail {

Keeper::~Keeper() {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
    changed_.notify_one();
}

void Keeper::wake_by(Time time) {
    if (time >= due_.load()) {
        return;
    }
    const std::lock_guard lock(mutex_);
    due_ = time;
    changed_.notify_one();
    if (!has_started_) {
        pool_.start([this] { run(); });
        has_started_ = true;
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
