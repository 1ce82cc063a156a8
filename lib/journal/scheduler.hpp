#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <vector>

#include "slabio/settings.hpp"

// When a rank saves. Nothing here communicates or reads the time.

namespace slabio::detail {

/// A checkpoint between two of a rank's planned puts.
struct Stop {
    std::size_t after_blocks;
    bool is_collective;

    friend bool operator==(const Stop&, const Stop&) = default;
};

/// A rank's min(wanted, own_blocks) stops, in order and evenly spread, the last one after its last block.
///
/// No rank can join more often than the one with the fewest blocks, so min(wanted, min_blocks) of them are
/// collective, on every rank.
std::vector<Stop> checkpoint_schedule(std::size_t own_blocks, std::size_t min_blocks, std::size_t wanted);

/// A rank's way through its stops.
class Schedule {
public:
    Schedule() = default;
    explicit Schedule(std::vector<Stop> stops) : stops_(std::move(stops)) {}

    /// Counts a planned block that was put, and gives the stop that falls on it.
    std::optional<Stop> count_block() {
        return !is_at_end() && stops_[next_].after_blocks == ++blocks_ ? std::optional(stops_[next_++])
                                                                       : std::nullopt;
    }
    [[nodiscard]] bool is_at_end() const { return next_ == stops_.size(); }

private:
    std::vector<Stop> stops_;
    std::size_t next_ = 0;
    std::size_t blocks_ = 0;
};

/// The time of a rank's next save, from all that calls for one. With `SyncMode::off` there is none.
class SaveTimer {
public:
    using Clock = std::chrono::steady_clock;
    using Time = Clock::time_point;

    SaveTimer(const SyncSettings& settings, Time now)
        : sync_(settings), last_save_(now), last_checkpoint_(now) {}

    /// Something has come that is not saved: it will be within `sync.max_interval`, or once the puts pause if
    /// it `is_of_a_step`.
    void note_unsaved(Time now, bool is_of_a_step = false);
    /// For a scheduled checkpoint. Those that follow one another closely share a save.
    void request(Time now);
    void note_save(Time now);
    void note_checkpoint(Time now) { last_checkpoint_ = now; }
    void note_new_step() { pauses_ = 0; }

    /// The greatest time if there is nothing to save.
    [[nodiscard]] Time due() const;
    /// Whether `next_step` makes a checkpoint.
    [[nodiscard]] bool is_time_for_step_checkpoint(Time now) const;

private:
    SyncSettings sync_;
    Time last_save_;
    Time last_checkpoint_;
    Time deadline_ = Time::max();
    Time end_of_pause_ = Time::max();
    int pauses_ = 0;  ///< that have led to a save in this step
};

}  // namespace slabio::detail
