#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include <slabio/settings.hpp>

namespace slabio::detail {

/// Something that a rank does between two of its planned puts.
struct Stop {
    enum class Kind {
        collective,   ///< a checkpoint of all ranks
        independent,  ///< a checkpoint of this rank alone
        exchange,     ///< all ranks empty their buffers; nothing is synced
    };

    std::size_t after_blocks;
    Kind kind;

    friend bool operator==(const Stop&, const Stop&) = default;
};

/// A rank's stops, in order and evenly spread, the last one after its last block.
///
/// It makes min(wanted, own_blocks) checkpoints. No rank can join more often than the one with the fewest
/// blocks, so min(wanted, min_blocks) of them are collective, and every rank gets the same sequence of
/// collective stops. Where `min_blocks` allows, exchanges cut the stretch before each checkpoint into
/// `buffer_loads` parts. All arguments but `own_blocks` are the same on all ranks.
std::vector<Stop> checkpoint_schedule(std::size_t own_blocks, std::size_t min_blocks, std::size_t wanted,
                                      std::size_t buffer_loads = 1);

/// How often the rank with the most bytes to buffer must empty its buffer for each checkpoint.
std::size_t buffer_loads(std::size_t most_buffered_bytes, std::size_t buffer_bytes, std::size_t checkpoints);

/// A point between two of a rank's puts. A stop that is made late takes only what came before its point: the
/// blocks after it would leave holes in the chunks, since other ranks do not have their neighbours yet.
struct Cut {
    std::size_t fragments = SIZE_MAX;    ///< how many had gone into the buffer
    std::uint64_t records = UINT64_MAX;  ///< the recorder's position
};

/// Decides when one rank makes checkpoints: by the minimum-block-count rule, and by the clock. It neither
/// communicates nor reads the time.
class CheckpointScheduler {
public:
    using Time = std::chrono::steady_clock::time_point;

    /// A stop of all ranks that this one has reached, and that has not been made.
    struct Due {
        Stop::Kind kind;
        Cut cut;
        std::size_t checkpoint;  ///< its own number, or that of the next one
    };

    CheckpointScheduler(const Settings& settings, Time now)
        : sync_(settings.sync), buffer_bytes_(settings.write.buffer), last_any_(now), last_collective_(now) {}

    /// Starts a schedule for the blocks that are left. The last two arguments are the same on all ranks.
    void start(std::size_t own_blocks, std::size_t min_blocks, std::size_t most_buffered_bytes);
    [[nodiscard]] bool has_started() const { return has_started_; }
    /// Counts a planned block that was put. Returns whether an independent checkpoint falls on it.
    [[nodiscard]] bool count_block(const Cut& cut);
    [[nodiscard]] bool is_at_end() const { return next_stop_ == stops_.size(); }
    [[nodiscard]] std::size_t checkpoints() const;
    [[nodiscard]] std::size_t checkpoints_reached() const { return checkpoints_reached_; }

    [[nodiscard]] const std::deque<Due>& due() const { return due_; }
    /// The next stop of all ranks was made, whether this one had reached it or not.
    void note_stop_made() { note_stops_made(collective_made_ + 1); }
    /// No rank will ask for one of the first `count` any more.
    void note_stops_made(std::size_t count);
    [[nodiscard]] std::size_t collective_stops_reached() const { return collective_reached_; }
    [[nodiscard]] bool has_collective_stops_left() const { return collective_made_ < collective_stops_; }
    /// Notes how many checkpoints the furthest rank has reached. Returns whether that is more than the last
    /// time.
    [[nodiscard]] bool note_furthest(std::size_t checkpoints);

    // The clock.

    void note_checkpoint(Time now, bool is_collective);
    /// Whether `next_step` makes one.
    [[nodiscard]] bool is_time_for_step_checkpoint(Time now) const;
    /// Whether a put makes one.
    [[nodiscard]] bool is_overdue(Time now) const;
    /// How long a rank waits for the others at a stop that it has just reached, before it goes on without
    /// them.
    [[nodiscard]] std::chrono::steady_clock::duration patience(Time now) const;

private:
    SyncSettings sync_;
    std::size_t buffer_bytes_;
    Time last_any_;
    Time last_collective_;

    bool has_started_ = false;
    std::vector<Stop> stops_;
    std::size_t next_stop_ = 0;
    std::size_t puts_ = 0;
    std::deque<Due> due_;
    std::size_t collective_stops_ = 0;
    std::size_t collective_reached_ = 0;
    std::size_t collective_made_ = 0;
    std::size_t checkpoints_reached_ = 0;
    std::size_t furthest_ = 0;
};

}  // namespace slabio::detail
