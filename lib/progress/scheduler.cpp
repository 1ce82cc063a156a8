#include "progress/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "support/arithmetic.hpp"

namespace slabio::detail {

std::vector<Stop> checkpoint_schedule(std::size_t own_blocks, std::size_t min_blocks, std::size_t wanted,
                                      std::size_t buffer_loads) {
    const std::size_t collective = std::min(wanted, min_blocks);
    const std::size_t parts = std::max<std::size_t>(1, std::min(buffer_loads, min_blocks / wanted));
    const std::size_t count = std::min(wanted, own_blocks) * parts;
    std::vector<Stop> stops;
    for (std::size_t i = 1; i <= count; ++i) {
        const bool joins = i * collective / count > (i - 1) * collective / count;
        const Stop::Kind otherwise = parts > 1 ? Stop::Kind::exchange : Stop::Kind::independent;
        stops.push_back({divide_up(i * own_blocks, count), joins ? Stop::Kind::collective : otherwise});
    }
    return stops;
}

std::size_t buffer_loads(std::size_t most_buffered_bytes, std::size_t buffer_bytes, std::size_t checkpoints) {
    // Stops are spread by the number of blocks, whose sizes vary: plan on a third of the buffer to spare.
    return divide_up(most_buffered_bytes / checkpoints, buffer_bytes - buffer_bytes / 3);
}

void CheckpointScheduler::start(std::size_t own_blocks, std::size_t min_blocks,
                                std::size_t most_buffered_bytes) {
    stops_ = checkpoint_schedule(own_blocks, min_blocks, sync_.checkpoints,
                                 buffer_loads(most_buffered_bytes, buffer_bytes_, sync_.checkpoints));
    has_started_ = true;
    due_.clear();
    next_stop_ = puts_ = collective_reached_ = collective_made_ = checkpoints_reached_ = furthest_ = 0;
    collective_stops_ = stops_.size() - static_cast<std::size_t>(
                                            std::ranges::count(stops_, Stop::Kind::independent, &Stop::kind));
}

bool CheckpointScheduler::count_block(const Cut& cut) {
    if (is_at_end() || stops_[next_stop_].after_blocks > ++puts_) {
        return false;
    }
    const Stop::Kind kind = stops_[next_stop_++].kind;
    const std::size_t checkpoint = checkpoints_reached_ + 1;
    checkpoints_reached_ += kind == Stop::Kind::exchange ? 0 : 1;
    if (kind != Stop::Kind::independent && ++collective_reached_ > collective_made_) {
        due_.push_back({kind, cut, checkpoint});
        return false;
    }
    // A collective one was served early, inside another call, and so covered fewer blocks than it should.
    return kind != Stop::Kind::exchange;
}

std::size_t CheckpointScheduler::checkpoints() const {
    return stops_.size() -
           static_cast<std::size_t>(std::ranges::count(stops_, Stop::Kind::exchange, &Stop::kind));
}

void CheckpointScheduler::note_stops_made(std::size_t count) {
    for (; collective_made_ < count; ++collective_made_) {
        if (!due_.empty()) {
            due_.pop_front();
        }
    }
}

bool CheckpointScheduler::note_furthest(std::size_t checkpoints) {
    return std::exchange(furthest_, checkpoints) < checkpoints;
}

void CheckpointScheduler::note_checkpoint(Time now, bool is_collective) {
    last_any_ = now;
    last_collective_ = is_collective ? now : last_collective_;
}

bool CheckpointScheduler::is_time_for_step_checkpoint(Time now) const {
    return sync_.mode != SyncMode::off && std::chrono::duration<double>(now - last_collective_).count() >=
                                              std::min(sync_.min_interval, sync_.max_interval);
}

bool CheckpointScheduler::is_overdue(Time now) const {
    return sync_.mode != SyncMode::off &&
           std::chrono::duration<double>(now - last_any_).count() > sync_.max_interval;
}

// Ranks that are in step meet at once, and a wait costs a long calculation no more than a fiftieth.
std::chrono::steady_clock::duration CheckpointScheduler::patience(Time now) const {
    return std::max<std::chrono::steady_clock::duration>(std::chrono::milliseconds(20),
                                                         (now - last_collective_) / 50);
}

}  // namespace slabio::detail
