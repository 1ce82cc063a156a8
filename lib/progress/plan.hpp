#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "geometry/region.hpp"
#include "progress/schedule.hpp"

namespace slabio::detail {

/// The boxes that one rank has planned and not yet put, and its place in the schedule.
class Plan {
public:
    struct Block {
        std::vector<Box> missing;    ///< the parts of the box that the file lacks
        std::size_t buffered_bytes;  ///< what they will take of the buffer
    };

    void add(std::size_t variable, const Box& box, Block block);
    /// Null unless the region is a box on the plan.
    [[nodiscard]] const Block* find(std::size_t variable, const Region& region) const;
    /// Takes the variable's boxes that reach `step` off the plan.
    void drop_from_step(std::size_t variable, std::size_t step);

    [[nodiscard]] std::size_t blocks_left() const { return blocks_.size(); }
    [[nodiscard]] std::size_t buffered_bytes_left() const { return buffered_bytes_; }

    /// Starts a new schedule, for the blocks left.
    void follow(std::vector<Stop> stops);
    /// Takes a box that was put off the plan, and gives the stop that falls on it, if that is still to be
    /// made.
    std::optional<Stop::Kind> advance(std::size_t variable, const Box& box);

    /// How far this rank has come by its own puts: the collective stops, and the checkpoints of any kind.
    [[nodiscard]] std::size_t collective_stops_reached() const { return collective_reached_; }
    [[nodiscard]] std::size_t checkpoints_reached() const { return checkpoints_reached_; }
    [[nodiscard]] std::size_t checkpoints() const;
    /// Notes that no rank will ask for one of the first `count` collective stops any more.
    void collective_stops_made(std::size_t count) { collective_made_ = std::max(collective_made_, count); }
    /// Notes that the next collective stop was made, on this rank's schedule or ahead of it.
    void collective_stop_made() { ++collective_made_; }
    [[nodiscard]] bool has_collective_stops_left() const { return collective_made_ < collective_stops_; }

private:
    using Place = std::pair<std::size_t, Box>;
    struct Before {
        bool operator()(const Place& a, const Place& b) const;
    };

    bool take(const Place& place);

    std::map<Place, Block, Before> blocks_;
    std::size_t buffered_bytes_ = 0;

    std::vector<Stop> stops_;
    std::size_t next_stop_ = 0;
    std::size_t puts_ = 0;
    std::size_t collective_stops_ = 0;
    std::size_t collective_reached_ = 0;
    std::size_t collective_made_ = 0;
    std::size_t checkpoints_reached_ = 0;
};

}  // namespace slabio::detail
