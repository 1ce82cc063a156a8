#include "bench/cases.hpp"

#include <array>

#include "bench/workloads.hpp"

namespace slabio::bench {
namespace {

struct Case {
    const char* name;
    std::vector<Report> (*run)(const Options&);
    bool runs_on_tmpfs_too = false;
};

template <Report (*run)(const Options&)>
std::vector<Report> one_report(const Options& options) {
    return {run(options)};
}

constexpr std::array<Case, 18> cases{{{"loop", one_report<run_loop>},
                                      {"uneven", one_report<run_uneven>},
                                      {"matrix", one_report<run_matrix>, true},
                                      {"interleaved", one_report<run_interleaved>, true},
                                      {"climate", one_report<run_climate>, true},
                                      {"shapes", run_shapes},
                                      {"compress", run_compress},
                                      {"series", one_report<run_series>},
                                      {"small", one_report<run_small>},
                                      {"chunks", run_chunks},
                                      {"read", one_report<run_read>},
                                      {"checkpoints", one_report<run_checkpoints>},
                                      {"resume", one_report<run_resume>},
                                      {"stats", run_stats},
                                      {"fortran", one_report<run_fortran>},
                                      {"reduce", one_report<run_reduce>},
                                      {"neighbours", one_report<run_neighbours>},
                                      {"scale", one_report<run_scale>}}};

std::vector<Report> reports_of(const Case& chosen, const Options& options, bool may_skip) {
    try {
        return chosen.run(options);
    } catch (const NoRoom& error) {
        if (!may_skip) {
            throw;
        }
        return {{chosen.name, std::string("skipped: ") + error.what(), {}, {}}};
    }
}

}  // namespace

std::vector<std::string> case_names() {
    std::vector<std::string> names{"all"};
    for (const Case& each : cases) {
        names.emplace_back(each.name);
    }
    return names;
}

void run_case(const std::string& name, const Options& options,
              const std::function<void(const Report&)>& take) {
    const bool all = name == "all";
    const Places on = options.on != Places::by_case ? options.on : all ? Places::both : Places::disk;
    Options in_memory = options;
    in_memory.directory = options.tmpfs;
    for (const Case& each : cases) {
        if (!all && name != each.name) {
            continue;
        }
        if (on != Places::tmpfs || !each.runs_on_tmpfs_too) {
            std::ranges::for_each(reports_of(each, options, all), take);
        }
        if (on != Places::disk && each.runs_on_tmpfs_too) {
            for (Report& report : reports_of(each, in_memory, all)) {
                report.workload += "-tmpfs";
                take(report);
            }
        }
    }
}

}  // namespace slabio::bench
