#include <fmt/format.h>

#include <array>
#include <map>
#include <slabio/slabio.hpp>

#include "bench/growth/stock_netcdf.hpp"
#include "bench/workloads.hpp"

namespace slabio::bench {
namespace {

constexpr std::array<const char*, 3> scalar_names{"energy", "mass", "residual"};

double scalar_at(std::size_t scalar, std::size_t step) {
    return static_cast<double>(scalar) + 0.5 * static_cast<double>(step);
}

void write_series_with_netcdf(const std::filesystem::path& path, std::size_t steps) {
    if (world_rank() != 0) {
        return;
    }
    int file = 0;
    int time = 0;
    std::array<int, scalar_names.size()> scalars{};
    detail::check_netcdf(nc_create(path.c_str(), NC_NETCDF4, &file));
    detail::check_netcdf(nc_def_dim(file, "time", NC_UNLIMITED, &time));
    for (std::size_t i = 0; i < scalars.size(); ++i) {
        detail::check_netcdf(nc_def_var(file, scalar_names.at(i), NC_DOUBLE, 1, &time, &scalars.at(i)));
    }
    for (std::size_t step = 0; step < steps; ++step) {
        for (std::size_t i = 0; i < scalars.size(); ++i) {
            const double value = scalar_at(i, step);
            detail::check_netcdf(nc_put_var1_double(file, scalars.at(i), &step, &value));
        }
    }
    close_and_sync(file, path);
}

void write_series(const std::filesystem::path& path, std::size_t steps, double min_interval) {
    Schema schema;
    const Dimension time = schema.unlimited_dimension("time");
    std::vector<Variable<double>> scalars;
    scalars.reserve(scalar_names.size());
    for (const char* name : scalar_names) {
        scalars.push_back(schema.variable<double>(name, {time}));
    }
    Writer writer(MPI_COMM_WORLD, path, schema, {.settings = {.sync = {.min_interval = min_interval}}});
    while (writer.steps() < steps) {
        const std::size_t step = writer.next_step();
        for (std::size_t i = 0; i < scalars.size() && world_rank() == 0; ++i) {
            writer.put(scalars[i], scalar_at(i, step));
        }
    }
    writer.close();
}

}  // namespace

Report run_series(const Options& options) {
    std::map<std::string, double> sizes;
    const auto contender = [&](const std::string& name, std::size_t steps,
                               std::optional<double> min_interval) {
        const auto run = [=](const std::filesystem::path& path) {
            min_interval ? write_series(path, steps, *min_interval) : write_series_with_netcdf(path, steps);
        };
        const auto check = [=, &sizes](const std::filesystem::path& path) {
            check_vectors(path, {scalar_names.begin(), scalar_names.end()}, [&](std::size_t scalar) {
                std::vector<double> values(steps);
                for (std::size_t step = 0; step < steps; ++step) {
                    values[step] = scalar_at(scalar, step);
                }
                return values;
            });
            sizes[name] = static_cast<double>(std::filesystem::file_size(path));
        };
        return Contender{name, ".nc", run, check};
    };
    constexpr std::size_t longer = 33;
    const std::size_t steps = options.length;
    Report report{"series",
                  fmt::format("3 scalars from rank 0 in each of {} steps, on {} ranks, medians of {}", steps,
                              world_size(), options.repeats),
                  race({contender("netcdf4", steps, std::nullopt), contender("slabio", steps, 1),
                        contender("slabio-every-step", steps, 0),
                        contender("netcdf4-x33", longer * steps, std::nullopt),
                        contender("slabio-x33", longer * steps, 1)},
                       longer * steps * 256, options),
                  {{"slabio", "netcdf4", 1, true},
                   {"slabio-x33", "netcdf4-x33", 1, true},
                   {"slabio-x33", "slabio", longer, true}}};
    for (const std::string end : {"", "-x33"}) {
        if (sizes.contains("slabio" + end) && sizes.contains("netcdf4" + end)) {
            report.limits.push_back({fmt::format("size of slabio{0} / netcdf4{0}", end),
                                     sizes["slabio" + end] / sizes["netcdf4" + end], 2});
        }
    }
    return report;
}

}  // namespace slabio::bench
