#include <fmt/format.h>
#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "bench/stats/parts.hpp"
#include "stats/bench/on_device.hpp"
#include "stats/bench/workload.hpp"
#include "stats/device/device.hpp"
#include "stats/host/scan.hpp"
#include "support/arithmetic.hpp"
#include "support/scratch.hpp"

namespace slabio::bench {
namespace {

constexpr std::size_t line_bytes = 256;

std::size_t bytes_to_scan(const Options& options) {
    return std::min(detail::gibibyte, detail::round_up(options.size * options.size * 8, line_bytes));
}

/// Threads take shares as they come, as the scan's do, so that a slow core holds neither up.
std::uint64_t read_in_threads(const std::byte* values, std::size_t bytes, std::size_t threads) {
    constexpr std::size_t share = 4 * detail::mebibyte;
    const int team = static_cast<int>(threads);
    std::uint64_t sum = 0;
#pragma omp parallel for num_threads(team) schedule(dynamic) reduction(+ : sum)
    for (std::size_t from = 0; from < bytes; from += share) {
        sum += bare_read(values + from, std::min(share, bytes - from));
    }
    return sum;
}

/// The bare loop and the scan take turns on the same memory.
void time_pair(const stats::bench::Workload& workload, std::span<const std::byte> values,
               const stats::Tallies& expected, std::size_t threads, const Options& options, Report& report) {
    const std::string suffix = threads > 1 ? fmt::format("-{}-threads", threads) : "";
    Result read{fmt::format("read-{}{}", workload.name, suffix), {}};
    Result scan{fmt::format("slabio-{}{}", workload.name, suffix), {}};
    const auto* words = reinterpret_cast<const std::uint64_t*>(values.data());
    const std::uint64_t sum = std::accumulate(words, words + values.size() / sizeof *words, std::uint64_t{0});
    const auto in_place = [&](std::size_t from, std::size_t /*size*/, std::byte* /*room*/) {
        return &values[from];
    };
    bool right = true;
    for (std::size_t repeat = 0; repeat < options.repeats; ++repeat) {
        read.add(seconds_of(
            [&] { right = read_in_threads(values.data(), values.size(), threads) == sum && right; }));
        scan.add(seconds_of([&] {
            right =
                stats::scan_in_threads(workload.numbers(), values.size(), in_place, threads) == expected &&
                right;
        }));
    }
    if (!right) {
        throw std::runtime_error(scan.name + " or its read loop has wrong values");
    }
    report.goals.push_back({read.name, scan.name, 0.9, false});
    report.results.insert(report.results.end(), {read, scan});
}

}  // namespace

Report run_scans(const Options& options) {
    const std::size_t bytes = bytes_to_scan(options);
    const auto cores = static_cast<std::size_t>(omp_get_max_threads());
    Report report{
        "stats",
        fmt::format("min and max of {} MiB on one rank, medians of {}", bytes >> 20U, options.repeats),
        {},
        {},
        bytes};
    const auto memory = detail::aligned_bytes(bytes);
    for (const stats::bench::Workload& workload : stats::bench::workloads()) {
        if (!options.wants("slabio-" + workload.name)) {
            continue;
        }
        const stats::Tallies expected = workload.make(memory.get(), bytes);
        time_pair(workload, {memory.get(), bytes}, expected, 1, options, report);
        if (cores > 1) {
            time_pair(workload, {memory.get(), bytes}, expected, cores, options, report);
        }
#ifdef SLABIO_HAS_ADIOS2
        if (workload.name == "float32" && options.wants("adios2-bp5-float32")) {
            Result& result = report.results.emplace_back(Result{"adios2-bp5-float32", {}});
            for (std::size_t repeat = 0; repeat < options.repeats; ++repeat) {
                result.add(adios2_statistics_seconds(
                    reinterpret_cast<const float*>(memory.get()), bytes / sizeof(float),
                    options.tmpfs / fmt::format("slabio-bench-{}.bp", getpid())));
            }
            report.goals.push_back({result.name, "slabio-float32", 8, false});
        }
#endif
    }
    return report;
}

Report run_device_scans(const Options& options) {
    Report report{
        "stats-gpu", "skipped: " + stats::built_in_driver().absence(), {}, {}, bytes_to_scan(options)};
#ifdef SLABIO_HAS_CUDA
    if (!stats::built_in_driver().absence().empty()) {
        return report;
    }
    if (!options.wants("gpu-peak")) {
        return {report.workload, "", {}, {}};
    }
    const auto timings = stats::bench::time_on_device(report.bytes, options.repeats);
    report.description = fmt::format("min and max of {} MiB on {}, medians of {}", report.bytes >> 20U,
                                     timings.device, options.repeats);
    report.results.push_back({"gpu-peak", {timings.peak_seconds}});
    for (const auto& each :
         {timings.bare_read, timings.bare_download, timings.download, timings.tallied_download}) {
        report.results.push_back({"gpu-" + each.name, each.seconds});
    }
    for (const stats::bench::Timing& scan : timings.scans) {
        report.results.push_back({"gpu-slabio-" + scan.name, scan.seconds});
        report.goals.push_back({"gpu-peak", report.results.back().name, 0.8, false});
    }
#endif
    return report;
}

}  // namespace slabio::bench
