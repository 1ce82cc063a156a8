#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <slabio/shape.hpp>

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
    /// Takes a box off the plan; nothing if it was not on it.
    std::optional<Block> take(std::size_t variable, const Box& box);

    [[nodiscard]] std::size_t blocks_left() const { return blocks_.size(); }
    [[nodiscard]] std::size_t buffered_bytes_left() const { return buffered_bytes_; }

    /// Starts a new schedule, for the blocks left.
    void follow(std::vector<Stop> stops);
    /// Counts a planned put, and gives the stop that falls on it, if that is still to be made.
    std::optional<Stop::Kind> advance();
    /// Notes that the next collective stop was made, on this rank's schedule or ahead of it.
    void collective_stop_made() { ++collective_made_; }
    [[nodiscard]] bool has_collective_stops_left() const { return collective_made_ < collective_stops_; }

private:
    using Place = std::pair<std::size_t, Box>;
    struct Before {
        bool operator()(const Place& a, const Place& b) const;
    };

    std::map<Place, Block, Before> blocks_;
    std::size_t buffered_bytes_ = 0;

    std::vector<Stop> stops_;
    std::size_t next_stop_ = 0;
    std::size_t puts_ = 0;
    std::size_t collective_stops_ = 0;
    std::size_t collective_reached_ = 0;
    std::size_t collective_made_ = 0;
};

}  // namespace slabio::detail
