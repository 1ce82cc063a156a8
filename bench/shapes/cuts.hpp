#pragma once

#include <string>
#include <vector>

#include "slabio/slabio.hpp"

namespace slabio::bench {

/// One way in which codes cut their arrays of floats. All its variables have one shape, and all steps the
/// same parts.
struct Cut {
    std::string name;
    std::string description;
    Shape shape;  ///< without the steps
    std::size_t variables = 1;
    std::size_t steps = 0;     ///< 0: they have none
    std::vector<Box> parts{};  ///< this rank's, in the order of its puts

    [[nodiscard]] std::size_t bytes() const {
        return shape.cells() * variables * std::max<std::size_t>(steps, 1) * sizeof(float);
    }
};

/// This rank's side of each. With a `shrink` above 1 they have about so many times fewer cells.
std::vector<Cut> everyday_cuts(std::size_t shrink);

}  // namespace slabio::bench
