#pragma once

#include <string>
#include <vector>

#include "../tally.hpp"

namespace slabio::stats::bench {

/// Numbers to scan: all between 1 and 100, but for the extremes 0 and 101 of each part.
struct Workload {
    std::string name;
    Kind kind;
    std::size_t parts = 1;
    bool has_gaps = false;   ///< a fifth of the numbers are the fill value, 50, and of floats as many NaN
    bool has_masks = false;  ///< it also has a valid range and a missing value, which no number meets

    /// Without gaps, all but bytes have a fill value that no number meets, as in a file.
    [[nodiscard]] Numbers numbers() const;
    /// Writes the numbers, and gives what a scan must find.
    Tallies make(std::byte* values, std::size_t bytes) const;
};

/// Each type, and some with gaps or masks.
std::vector<Workload> workloads();

}  // namespace slabio::stats::bench
