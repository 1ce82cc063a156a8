#include <fmt/format.h>

#include <numeric>
#include <slabio/slabio.hpp>

#include "bench/growth/stock_netcdf.hpp"
#include "bench/workloads.hpp"

namespace slabio::bench {
namespace {

namespace fs = std::filesystem;

/// Files of variables that all hold the same vector.
struct SmallFiles {
    std::size_t files;
    std::vector<std::string> names;
    std::vector<double> values;

    SmallFiles(std::size_t file_count, std::size_t variables, std::size_t cells, const char* pattern = "v{}")
        : files(file_count), values(cells) {
        for (std::size_t i = 0; i < variables; ++i) {
            names.push_back(fmt::format(fmt::runtime(pattern), i));
        }
        std::iota(values.begin(), values.end(), 0.5);
    }

    void write_with_netcdf(const fs::path& path) const {
        int file = 0;
        int dimension = 0;
        int variable = 0;
        const int mode = path.extension() == ".cdf5" ? NC_64BIT_DATA : NC_NETCDF4;
        detail::check_netcdf(nc_create(path.c_str(), mode, &file));
        detail::check_netcdf(nc_set_fill(file, NC_NOFILL, &variable));
        detail::check_netcdf(nc_def_dim(file, "x", values.size(), &dimension));
        for (const std::string& name : names) {
            detail::check_netcdf(nc_def_var(file, name.c_str(), NC_DOUBLE, 1, &dimension, &variable));
        }
        detail::check_netcdf(nc_enddef(file));
        for (int i = 0; i <= variable; ++i) {
            detail::check_netcdf(nc_put_var_double(file, i, values.data()));
        }
        close_and_sync(file, path);
    }

    void write_with_slabio(const fs::path& path) const {
        Schema schema;
        const Dimension dimension = schema.dimension("x", values.size());
        std::vector<Variable<double>> variables;
        for (const std::string& name : names) {
            variables.push_back(schema.variable<double>(name, {dimension}));
        }
        Writer writer(MPI_COMM_SELF, path, schema);
        for (const auto& variable : variables) {
            writer.put(variable, Box{{0}, {values.size()}}, values);
        }
        writer.close();
    }

    /// Each variable has a group and a dimension of its own. Returns the seconds of each iteration.
    [[nodiscard]] std::vector<double> define_one_by_one(const fs::path& path) const {
        Schema schema;
        Writer writer(MPI_COMM_SELF, path, schema);
        std::vector<double> seconds;
        for (const std::string& name : names) {
            schema.group(fs::path(name).parent_path().string());
            const auto variable =
                schema.variable<double>(name, {schema.dimension(name + "_x", values.size())});
            seconds.push_back(seconds_of([&] {
                writer.define(schema);
                writer.put(variable, Box{{0}, {values.size()}}, values);
                writer.checkpoint();
            }));
        }
        writer.close();
        return seconds;
    }

    /// Rank 0 alone writes, into a folder.
    [[nodiscard]] Contender contender(
        const std::string& name, const std::string& extension,
        const std::function<void(const SmallFiles&, const fs::path&)>& write) const {
        const auto for_each_file = [this, extension](const fs::path& folder, const auto& visit) {
            for (std::size_t i = 0; i < files && world_rank() == 0; ++i) {
                visit(folder / fmt::format("{}{}", i, extension));
            }
        };
        return {name, "",
                [=, this](auto& folder) {
                    for_each_file(folder, [&](const fs::path& path) { write(*this, path); });
                },
                [=, this](auto& folder) {
                    for_each_file(folder, [&](const fs::path& path) {
                        check_vectors(
                            path, names, [&](std::size_t) -> auto& { return values; });
                    });
                },
                [](auto& folder) { fs::create_directory(folder); }};
    }
};

}  // namespace

Report run_small(const Options& options) {
    const std::size_t count = options.count;
    const SmallFiles files(count, 1, 125'000);
    const SmallFiles wide(1, 2 * count, 100);
    const SmallFiles wider(1, 20 * count, 100);
    const SmallFiles iterations(1, count + 10, 100, "iteration{}/v");
    std::vector<Contender> contenders;
    std::vector<Goal> goals;
    const auto add = [&](const std::string& name, const std::string& extension, const SmallFiles& workload) {
        contenders.push_back(workload.contender("netcdf-" + name, extension, &SmallFiles::write_with_netcdf));
        contenders.push_back(workload.contender("slabio-" + name, extension, &SmallFiles::write_with_slabio));
        goals.push_back({"slabio-" + name, "netcdf-" + name, 1.5, true});
    };
    add("files", ".nc", files);
    for (const std::string format : {"nc", "cdf5"}) {
        add("variables-" + format, "." + format, wide);
        contenders.push_back(tenfold(
            wider.contender("slabio-variables-" + format, "." + format, &SmallFiles::write_with_slabio)));
        goals.push_back({contenders.back().name, "slabio-variables-" + format, 12, true});
    }
    Result early{"define-10th", {}};
    Result late{"define-last", {}};
    contenders.push_back(iterations.contender("slabio-defines", ".nc", [&](auto& workload, auto& path) {
        const std::vector<double> seconds = workload.define_one_by_one(path);
        for (std::size_t i = 0; i < 10; ++i) {
            early.add(seconds[5 + i]);
            late.add(seconds[count + i]);
        }
    }));

    Options in_memory = options;
    in_memory.directory = options.tmpfs;
    Report report{
        "small",
        fmt::format("{0} files of 1 MB, {1} variables of 100 doubles, and {0} iterations that define a "
                    "group, from one rank on tmpfs, medians of {2}",
                    count, 2 * count, options.repeats),
        race(contenders, count * 100'000, in_memory), goals};
    if (!early.seconds.empty()) {
        report.limits.push_back(
            {"last iterations / those near the tenth", late.median() / early.median(), 1.2});
    }
    return report;
}

}  // namespace slabio::bench
