#include "journal/scheduler.hpp"

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"

namespace slabio::detail {
namespace {

/// A disk is not synced more often than this for checkpoints that nobody waits for.
constexpr double least_seconds_between_saves = 0.25;

SaveTimer::Time seconds_after(SaveTimer::Time time, double seconds) {
    constexpr double for_ever = 1e9;
    return time + std::chrono::duration_cast<SaveTimer::Clock::duration>(
                      std::chrono::duration<double>(std::min(seconds, for_ever)));
}

/// How long the puts must pause. The first save of a step comes at once, so that `next_step` finds it done;
/// the next few within two seconds; and then each wait is twice the last.
double pause_after(int saves) {
    constexpr int last_quick_one = 7;
    return 0.02 * std::pow(8, std::min(saves, 2)) * std::exp2(std::max(saves - last_quick_one, 0));
}

}  // namespace

std::vector<Stop> checkpoint_schedule(std::size_t own_blocks, std::size_t min_blocks, std::size_t wanted) {
    const std::size_t collective = std::min(wanted, min_blocks);
    const std::size_t count = std::min(wanted, own_blocks);
    std::vector<Stop> stops;
    for (std::size_t i = 1; i <= count; ++i) {
        stops.push_back(
            {divide_up(i * own_blocks, count), i * collective / count > (i - 1) * collective / count});
    }
    return stops;
}

// Values may wait first on the rank that put them and then on their owner, so each gets half of the interval.
void SaveTimer::note_unsaved(Time now, bool is_of_a_step) {
    deadline_ = std::min(deadline_, seconds_after(now, sync_.max_interval / 2));
    if (is_of_a_step) {
        end_of_pause_ = seconds_after(now, pause_after(pauses_));
    }
}

void SaveTimer::request(Time now) {
    note_unsaved(now);
    deadline_ = std::min(
        deadline_, seconds_after(last_save_, std::max(least_seconds_between_saves, sync_.min_interval)));
}

void SaveTimer::note_save(Time now) {
    pauses_ += end_of_pause_ <= now ? 1 : 0;
    last_save_ = now;
    deadline_ = end_of_pause_ = Time::max();
}

SaveTimer::Time SaveTimer::due() const {
    return sync_.mode == SyncMode::off
               ? Time::max()
               : std::min(deadline_, std::max(end_of_pause_, seconds_after(last_save_, sync_.min_interval)));
}

bool SaveTimer::is_time_for_step_checkpoint(Time now) const {
    return sync_.mode != SyncMode::off &&
           now >= seconds_after(last_checkpoint_, std::min(sync_.min_interval, sync_.max_interval));
}

}  // namespace slabio::detail
