#include <fmt/format.h>

#include <cmath>

#include "bench/matrix/kernel.hpp"
#include "bench/scale/simulation.hpp"
#include "bench/workloads.hpp"
#include "cli/progress_bar.hpp"

namespace slabio::bench {
namespace {

Figures figures_of(const std::string& name, const Simulated& run) {
    const auto in = [](std::size_t bytes, double unit) { return static_cast<double>(bytes) / unit; };
    const auto each_checkpoint = [&](std::size_t requests) {
        return std::round(in(requests, static_cast<double>(std::max<std::size_t>(run.checkpoints, 1))));
    };
    return {name,
            {{"blocks", in(run.most_blocks, 1)},
             {"heap KiB", in(run.most_heap_bytes, 1024)},
             {"partners", in(run.most_partners, 1)},
             {"checkpoints", in(run.checkpoints, 1)},
             {"logged %", 100 * in(run.logged_bytes, static_cast<double>(run.bytes))},
             {"opens", in(run.opens, 1)},
             {"writes", each_checkpoint(run.writes)},
             {"syncs", each_checkpoint(run.syncs)},
             {"journal writes", each_checkpoint(run.journal_writes)},
             {"median write KiB", in(run.median_write_bytes, 1024)},
             {"rank 0 at close MiB", in(run.closing_heap_bytes, 1024 * 1024)}}};
}

}  // namespace

Report run_scale(const Options& options) {
    Report report{
        "scale",
        fmt::format("SIMULATED ranks plan the lower triangle of a {0} x {0} kernel, in irregular blocks: all "
                    "of them, or a fixed share each. Blocks, heap and partners are the most of any rank; "
                    "writes and syncs are all ranks', for each checkpoint",
                    options.kernel),
        {},
        {}};
    if (world_rank() != 0) {
        return report;
    }
    std::vector<Box> blocks;
    Kernel::for_each_block(options.kernel, irregular_groups, [&](const Box& box) { blocks.push_back(box); });
    const auto [fewest, most] = std::ranges::minmax(options.simulated_ranks);
    std::map<std::size_t, double> heap_at_share;
    cli::ProgressBar bar("simulating", 2 * options.simulated_ranks.size(), true);
    for (const bool all : {true, false}) {
        for (const std::size_t ranks : options.simulated_ranks) {
            const std::string name = fmt::format("simulated-{}-{}", all ? "all" : "share", ranks);
            if (options.wants(name)) {
                const auto count =
                    static_cast<std::ptrdiff_t>(all ? blocks.size() : blocks.size() * ranks / most);
                const Simulated run =
                    simulate(options.kernel, {blocks.begin(), blocks.begin() + count}, ranks);
                report.figures.push_back(figures_of(name, run));
                if (!all) {
                    heap_at_share[ranks] = static_cast<double>(run.most_heap_bytes);
                }
            }
            bar.advance(1);
        }
    }
    if (fewest < most && heap_at_share.contains(fewest) && heap_at_share.contains(most)) {
        report.limits.push_back(
            {fmt::format("heap at a fixed share, {} / {} ranks", most, fewest),
             heap_at_share[most] / heap_at_share[fewest],
             std::log(static_cast<double>(most)) / std::log(static_cast<double>(fewest))});
    }
    return report;
}

}  // namespace slabio::bench
