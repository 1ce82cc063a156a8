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
    /// The parts of a box that the file lacks.
    using Block = std::vector<Box>;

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

private:
    /// By variable and box, encoded. A block that the file lacks whole lists no parts.
    std::map<std::string, Block> blocks_;
};

}  // namespace slabio::detail
