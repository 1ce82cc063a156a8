#include "journal/lease.hpp"

#include <thread>

#include <algorithm>

#include <slabio/settings.hpp>

#include "journal/label.hpp"
#include "journal/lock_file.hpp"
#include "support/fail.hpp"
#include "support/paths.hpp"
#include "support/status.hpp"

namespace slabio::detail {
namespace {

using Clock = std::chrono::steady_clock;

/// Between two signs of life, and between two looks of a rank.
Clock::duration period_for(double timeout) {
    const double seconds = (timeout > 0 ? timeout : FileSettings().lock_timeout) / 10;
    return std::chrono::duration_cast<Clock::duration>(
        std::chrono::duration<double>(std::clamp(seconds, 0.01, 10.0)));
}

/// Nothing if there is no such file, or no longer.
std::optional<PosixFile> open_lock_file(const std::filesystem::path& path) {
    try {
        look_up_anew(path);
        return PosixFile::side_file(path, PosixFile::Access::write);
    } catch (const Error&) {
        look_up_anew(path);
        if (std::error_code ignored;
            std::filesystem::exists(std::filesystem::symlink_status(path, ignored))) {
            throw;
        }
        return std::nullopt;
    }
}

std::optional<LockHolder> holder_at(const std::filesystem::path& path) {
    const std::optional<PosixFile> file = open_lock_file(path);
    try {
        return file ? std::optional(LockHolder::read(*file)) : std::nullopt;
    } catch (const Error&) {
        if (!file->is_removed()) {
            throw;
        }
        return std::nullopt;
    }
}

/// Watches a lease until it has been silent for so long. False if it is given up meanwhile.
bool stays_silent(const std::filesystem::path& path, const LockHolder& holder, Clock::duration silence) {
    for (const Clock::time_point end = Clock::now() + silence; Clock::now() < end && !holder.has_exited();) {
        std::this_thread::sleep_for(period_for(holder.timeout) / 4);
        const std::optional<LockHolder> now = holder_at(path);
        if (!now) {
            return false;
        }
        if (*now != holder && now->token != 0) {
            fail(ErrorCode::locked,
                 "another writer has the file open: {}. It is alive, so let it finish, or end its job",
                 now->in_words());
        }
    }
    return true;
}

}  // namespace

std::filesystem::path lock_path(const std::filesystem::path& file) {
    return file.string() + ".slabio-lock";
}

void LeaseGuard::confirm() {
    const std::lock_guard lock(mutex_);
    // A look that has itself taken long says nothing of the present.
    for (int looks = 0; Clock::now() >= good_until_ && looks < 3; ++looks) {
        const Clock::time_point begun = Clock::now();
        const LockHolder holder =
            at("the lock is gone, so this writer stops", [&] { return LockHolder::read(file_); });
        if (holder.token != terms_.token) {
            fail(ErrorCode::locked, "this writer was taken for dead, and stops: the file now belongs to {}",
                 holder.in_words());
        }
        good_until_ = begun + period_for(terms_.timeout);
    }
}

Lease::Lease(const std::filesystem::path& file, double timeout, Patience patience)
    : terms_{random_id() | 1U, timeout} {
    constexpr int most_tries = 10;
    for (int tries = 0; !try_to_acquire(file, patience); ++tries) {
        if (tries == most_tries) {
            fail(ErrorCode::locked, "other writers keep taking the lock {}", lock_path(file).string());
        }
    }
    terms_.lock_file = file_identity_of(file_.value());
    guard_.emplace(file_->reopened(PosixFile::Access::hold), terms_);
    pool_.start([this] { give_signs_of_life(); });
}

/// False if another process has come or gone meanwhile.
bool Lease::try_to_acquire(const std::filesystem::path& file, Patience patience) {
    const std::filesystem::path path = lock_path(file);
    if (std::optional<PosixFile> created = PosixFile::create_new(path)) {
        try {
            LockHolder::this_process(terms_.token, terms_.timeout).write(*created);
        } catch (const Error&) {
            created->remove();
            throw;
        }
        file_.emplace(std::move(*created));
        return true;
    }
    const std::optional<LockHolder> old = holder_at(path);
    if (!old) {
        return false;
    }
    const bool may_take_over = patience == Patience::few_signs || (terms_.timeout > 0 && old->timeout != 0);
    const Clock::duration period = period_for(old->timeout < 0 ? terms_.timeout : old->timeout);
    const auto timeout = std::chrono::duration_cast<Clock::duration>(
        std::chrono::duration<double>(std::max(terms_.timeout, old->timeout)));
    if (!stays_silent(
            path, *old,
            patience == Patience::timeout && may_take_over ? std::max(timeout, 3 * period) : 3 * period)) {
        return false;
    }
    if (!may_take_over && !old->has_exited()) {
        fail(ErrorCode::locked,
             "the file is locked by {}. That gives no sign of life, but file.lock_timeout is 0; if its job "
             "has ended, run `slabio unlock {}`",
             old->in_words(), file.string());
    }
    std::optional<PosixFile> taken = open_lock_file(path);
    if (!taken || holder_at(path) != old) {
        return false;
    }
    LockHolder own = LockHolder::this_process(terms_.token, terms_.timeout);
    own.write(*taken);
    // In this time the old writer's ranks notice, and so does one that is taking over too.
    const Clock::duration own_period = period_for(terms_.timeout);
    for (const Clock::time_point end = Clock::now() + 2 * std::max(period, own_period); Clock::now() < end;) {
        std::this_thread::sleep_for(own_period);
        own.give_sign_of_life(*taken);
    }
    if (holder_at(path).value_or(LockHolder()).token != terms_.token) {
        return false;
    }
    predecessor_ = old->in_words();
    file_.emplace(std::move(*taken));
    return true;
}

// One that fails is not the end: the ranks' own looks decide whether they go on.
void Lease::give_signs_of_life() {
    LockHolder own;
    std::unique_lock lock(mutex_);
    while (!ending_.wait_for(lock, period_for(terms_.timeout), [&] { return has_ended_; })) {
        try_to([&] {
            confirm();
            own.give_sign_of_life(file_.value());
        });
    }
}

Lease::~Lease() {
    {
        const std::lock_guard lock(mutex_);
        has_ended_ = true;
    }
    ending_.notify_one();
    pool_.join();
    try_to([&] {
        confirm();
        // A rank that is still writing reads through its own descriptor, and must not find the token there.
        file_.value().resize(0);
        file_->remove();
    });
}

}  // namespace slabio::detail
