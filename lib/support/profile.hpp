#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace slabio::detail {

/// What a writer's rank spends its time on: one thing at a time, the innermost.
enum class Activity : std::uint8_t {
    statistics,
    checksums,
    packing,
    download,
    exchange,
    writing,
    sync,
    metadata,
    waiting,
    other,
    program,  ///< between the writer's calls
};

/// How often something was done, and to how many bytes in all.
struct Count {
    std::uint64_t times = 0;
    std::uint64_t bytes = 0;

    void add(std::size_t more_bytes) {
        ++times;
        bytes += more_bytes;
    }
};

struct Counts {
    Count puts;
    Count from_device;  ///< of the puts
    Count scans;        ///< of the puts
    Count copies;
    Count sends;
    Count receives;

    Count logged;
    // Fragments, by where they went from this rank.
    Count own;
    Count exchanged;
};

/// What the I/O threads add up, beside the caller's own times.
struct IoTotals {
    using Nanoseconds = std::atomic<std::uint64_t>;

    /// Runs `work`, and adds the time that it took to `total`.
    template <class Work>
    static void time(Nanoseconds& total, Work&& work) {
        const auto start = std::chrono::steady_clock::now();
        work();
        total += static_cast<std::uint64_t>(
            std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count());
    }

    Nanoseconds compressing = 0;
    Nanoseconds writing = 0;
    Nanoseconds committing = 0;
    std::atomic<std::uint64_t> write_calls = 0;
    std::atomic<std::uint64_t> written = 0;    ///< bytes
    std::atomic<std::uint64_t> read_back = 0;  ///< bytes
    std::atomic<std::uint64_t> syncs = 0;      ///< of the values
};

/// One rank's counts and times. It reads the clock only once it is switched on.
class Profile {
public:
    using Clock = std::chrono::steady_clock;

    /// While it lives, time counts for its activity.
    class [[nodiscard]] Phase {
    public:
        Phase(Profile& profile, Activity activity) : profile_(profile), outer_(profile.turn_to(activity)) {}
        ~Phase() { profile_.turn_to(outer_); }
        Phase(const Phase&) = delete;
        Phase& operator=(const Phase&) = delete;

    private:
        Profile& profile_;
        Activity outer_;
    };

    /// The time since its construction counts for the present activity.
    void switch_on() { is_on_ = true; }
    Phase phase(Activity activity) { return {*this, activity}; }
    /// A phase that copies `bytes`.
    Phase copying(std::size_t bytes) {
        counts.copies.add(bytes);
        return phase(Activity::packing);
    }

    [[nodiscard]] double seconds(Activity activity) const {
        const Clock::duration running = activity == activity_ ? Clock::now() - since_ : Clock::duration();
        return std::chrono::duration<double>(times_.at(static_cast<std::size_t>(activity)) + running).count();
    }

    Counts counts;
    IoTotals io;

private:
    Activity turn_to(Activity activity) {
        if (is_on_) {
            const Clock::time_point now = Clock::now();
            times_[static_cast<std::size_t>(activity_)] += now - std::exchange(since_, now);
        }
        return std::exchange(activity_, activity);
    }

    bool is_on_ = false;
    Activity activity_ = Activity::program;
    Clock::time_point since_ = Clock::now();
    std::array<Clock::duration, static_cast<std::size_t>(Activity::program) + 1> times_{};
};

}  // namespace slabio::detail
