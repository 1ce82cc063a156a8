#include <fmt/format.h>

#include "bench/matrix/slabio.hpp"
#include "bench/stats/parts.hpp"
#include "bench/workloads.hpp"
#include "comm/mpi_call.hpp"

namespace slabio::bench {

Report run_statistics_cost(const Options& options) {
    const MakePair pair = [](const std::string& blocks, const Kernel& kernel, const Shape& hint) {
        return std::array{slabio_writer(fmt::format("matrix-{}", blocks), ".nc", kernel, hint),
                          slabio_writer(fmt::format("matrix-{}-off", blocks), ".nc", kernel, hint,
                                        {.stats = {.level = StatsLevel::off}})};
    };
    return race_pairs_in_memory("stats-matrix", "with and without statistics", options, pair);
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
