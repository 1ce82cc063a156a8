// The GPU's part of `slabio-bench stats`, for a machine with nothing but CUDA.
#include <cstdio>

#include "../device/device.hpp"
#include "on_device.hpp"

int main() {
    using namespace slabio::stats;
    constexpr std::size_t bytes = std::size_t{1} << 30U;
    constexpr std::size_t repeats = 21;
    if (const std::string absence = built_in_driver().absence(); !absence.empty()) {
        std::printf("skipped: %s\n", absence.c_str());
        return 0;
    }
    try {
        const bench::DeviceTimings timings = bench::time_on_device(bytes, repeats);
        const auto print = [&](const bench::Timing& timing, double limit) {
            std::printf("%-26s %8.1f GB/s %6.1f%%\n", timing.name.c_str(), bytes / timing.median() / 1e9,
                        100 * limit / timing.median());
        };
        std::printf("1 GiB on %s, medians of %zu\n\nOf the memory's peak, %.0f GB/s (goal: 80%%):\n",
                    timings.device.c_str(), repeats, bytes / timings.peak_seconds / 1e9);
        print(timings.bare_read, timings.peak_seconds);
        for (const bench::Timing& scan : timings.scans) {
            print(scan, timings.peak_seconds);
        }
        std::printf("\nOf one copy to pinned memory:\n");
        for (const auto* each : {&timings.bare_download, &timings.download, &timings.tallied_download}) {
            print(*each, timings.bare_download.median());
        }
        return 0;
    } catch (const std::exception& error) {
        static_cast<void>(std::fprintf(stderr, "stats_bench: %s\n", error.what()));
        return 1;
    }
}
