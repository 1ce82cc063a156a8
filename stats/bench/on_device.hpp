#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace slabio::stats::bench {

struct Timing {
    std::string name;
    std::vector<double> seconds{};  ///< of each run, in ascending order

    [[nodiscard]] double median() const { return seconds[seconds.size() / 2]; }
};

struct DeviceTimings {
    std::string device;
    double peak_seconds = 0;  ///< to read as much at the bandwidth that the memory's clock and width give
    Timing bare_read{"read"};
    std::vector<Timing> scans{};  ///< by workload, from the call until the host has the result
    /// To the host: one copy into pinned memory, and pieces without and with statistics.
    Timing bare_download{"cudaMemcpy"};
    Timing download{"download"};
    Timing tallied_download{"download-with-statistics"};
};

/// On the first GPU. Throws if a scan's result is wrong.
DeviceTimings time_on_device(std::size_t bytes, std::size_t repeats);

/// Reads `bytes`, a multiple of 16, and does nothing else with them. Returns when it is done.
void read_on_device(const std::byte* values, std::size_t bytes, int multiprocessors);

}  // namespace slabio::stats::bench
