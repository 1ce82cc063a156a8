#include <fmt/format.h>

#include "bench/matrix/slabio.hpp"
#include "bench/stats/parts.hpp"
#include "bench/workloads.hpp"
#include "comm/mpi_call.hpp"

namespace slabio::bench {

Report run_statistics_cost(const Options& options) {
    const Kernel regular(options.size, {96});
    const Kernel irregular(options.size, {24, 168, 72, 120, 48, 144});
    std::vector<Contender> contenders;
    std::vector<Goal> goals;
    for (const auto& [name, kernel, hint] :
         {std::tuple("matrix-regular", &regular, Shape(96, 96)), {"matrix-irregular", &irregular, Shape()}}) {
        goals.push_back({name, fmt::format("{}-off", name), 1.05, true});
        contenders.push_back(slabio_writer(goals.back().numerator, ".nc", *kernel, hint));
        contenders.push_back(slabio_writer(goals.back().denominator, ".nc", *kernel, hint,
                                           {.stats = {.level = StatsLevel::off}}));
    }
    Options in_memory = options;
    in_memory.directory = options.tmpfs;
    return {
        "stats-matrix",
        fmt::format("the lower triangle of {0} × {0} complex64 to {1} with and without statistics, on {2} "
                    "ranks, medians of {3}",
                    options.size, options.tmpfs.string(), world_size(), options.repeats),
        race(contenders, options.size * options.size * sizeof(Value), in_memory), goals};
}

std::vector<Report> run_stats(const Options& options) {
    std::vector<Report> reports;
    if (world_rank() == 0) {
        reports = {run_scans(options), run_device_scans(options)};
    }
    detail::wait_for_all_ranks(MPI_COMM_WORLD);  // asleep, so that rank 0's threads have the cores
    reports.push_back(run_statistics_cost(options));
    reports.push_back(run_find(options));
    return reports;
}

}  // namespace slabio::bench
