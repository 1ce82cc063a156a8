#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "geometry/region.hpp"

namespace slabio::detail {

/// The boxes that one rank has planned and not yet put.
class Plan {
public:
    struct Block {
        std::vector<Box> missing;    ///< the parts of the box that the file lacks
        std::size_t buffered_bytes;  ///< what they will take of the buffer
    };

    /// The file lacks some of it.
    void add(std::size_t variable, const Box& box, Block block);
    /// Nothing unless the region is a box on the plan.
    [[nodiscard]] std::optional<Block> find(std::size_t variable, const Region& region) const;
    /// Takes a box off the plan. False if it was not on it.
    bool take(std::size_t variable, const Box& box);
    /// Takes the variable's boxes that reach `step` off the plan.
    void drop_from_step(std::size_t variable, std::size_t step);

    void for_each(const std::function<void(std::size_t variable, const Box& box)>& visit) const;
    [[nodiscard]] std::size_t blocks_left() const { return blocks_.size(); }
    [[nodiscard]] std::size_t buffered_bytes_left() const { return buffered_bytes_; }
    /// The most that any block so far has needed.
    [[nodiscard]] std::size_t largest_buffered_bytes() const { return largest_buffered_bytes_; }

private:
    /// By variable and box, encoded. A block that the file lacks whole lists no parts.
    std::map<std::string, Block> blocks_;
    std::size_t buffered_bytes_ = 0;
    std::size_t largest_buffered_bytes_ = 0;
};

}  // namespace slabio::detail
