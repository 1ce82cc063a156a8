#include <fmt/format.h>
#include <fnmatch.h>
#include <netcdf.h>
#include <netcdf_par.h>

#include "bench/raw.hpp"
#include "bench/shapes/parts.hpp"
#include "bench/workloads.hpp"
#include "formats/netcdf/netcdf_c.hpp"
#include "geometry/boxes.hpp"

namespace slabio::bench {
namespace {

using detail::check_netcdf;
using Path = std::filesystem::path;

/// As a first program would: one put for each part, and no plan.
void write_with_slabio(const Path& path, const Cut& cut, const Parts& parts) {
    Schema schema;
    std::vector<Dimension> dimensions;
    if (cut.steps > 0) {
        dimensions.push_back(schema.unlimited_dimension("time"));
    }
    for (const std::size_t length : cut.shape) {
        dimensions.push_back(schema.dimension(fmt::format("d{}", dimensions.size()), length));
    }
    std::vector<Variable<float>> variables;
    while (variables.size() < cut.variables) {
        variables.push_back(schema.variable<float>(Parts::name_of(variables.size()), dimensions));
    }
    Writer writer(MPI_COMM_WORLD, path, schema);
    parts.for_each([&] { writer.next_step(); },
                   [&](const Parts::Put& put) { writer.put(variables[put.variable], put.box, put.values); });
    writer.close();
}

/// Parallel NetCDF-4 with collective puts and no filling. A rank with fewer parts joins with empty ones.
void write_with_netcdf(const Path& path, const Cut& cut, const Parts& parts) {
    std::uint64_t most_parts = cut.parts.size();
    MPI_Allreduce(MPI_IN_PLACE, &most_parts, 1, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
    int file = 0;
    check_netcdf(nc_create_par(path.c_str(), NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check_netcdf(nc_set_fill(file, NC_NOFILL, nullptr));
    std::vector<int> dimensions;
    if (cut.steps > 0) {
        check_netcdf(nc_def_dim(file, "time", NC_UNLIMITED, &dimensions.emplace_back()));
    }
    for (const std::size_t length : cut.shape) {
        const std::string name = fmt::format("d{}", dimensions.size());
        check_netcdf(nc_def_dim(file, name.c_str(), length, &dimensions.emplace_back()));
    }
    std::vector<int> variables(cut.variables);
    for (std::size_t i = 0; i < variables.size(); ++i) {
        check_netcdf(nc_def_var(file, Parts::name_of(i).c_str(), NC_FLOAT,
                                static_cast<int>(dimensions.size()), dimensions.data(), &variables[i]));
        check_netcdf(nc_var_par_access(file, variables[i], NC_COLLECTIVE));
    }
    check_netcdf(nc_enddef(file));
    const float nothing_at_all = 0;  // HDF5 refuses a null pointer.
    const auto put_box = [&](const Parts::Put& put) {
        const auto box = parts.box_of(put);
        const std::vector<std::size_t> none(dimensions.size());
        check_netcdf(nc_put_vara_float(file, variables[put.variable], box.start.data(),
                                       put.values.empty() ? none.data() : box.count.data(),
                                       put.values.empty() ? &nothing_at_all : put.values.data()));
    };
    parts.for_each({}, put_box, [&](const Parts::Put& nothing) {
        for (std::size_t i = cut.parts.size(); i < most_parts; ++i) {
            put_box(nothing);
        }
    });
    check_netcdf(nc_close(file));
    detail::PosixFile(path, detail::PosixFile::Access::write).sync();
}

Report run_cut(const Cut& cut, const Options& options) {
    const Parts parts(cut);
    const auto check = [&](const Path& path) { parts.check(path); };
    std::vector<Contender> contenders = raw_writers(std::as_bytes(parts.values()));
    contenders.push_back(
        {"netcdf4", ".nc", [&](const Path& path) { write_with_netcdf(path, cut, parts); }, check});
    contenders.push_back(through_slabio_run("slabio-run", contenders.back()));
    const auto with_pnetcdf = [&](const std::string& name, const Hints& hints) {
        return Contender{name, ".cdf5",
                         [&, hints](const Path& path) { write_with_pnetcdf(path, cut, parts, hints); },
                         check};
    };
    contenders.insert(contenders.end(),
                      {with_pnetcdf("pnetcdf", {}), with_pnetcdf("pnetcdf-tuned", every_rank_aggregates()),
                       through_slabio_run("slabio-run-pnetcdf", with_pnetcdf("", {}))});
    contenders.push_back(
        {"slabio", ".nc", [&](const Path& path) { write_with_slabio(path, cut, parts); }, check});
    const bool is_large = cut.bytes() >= 100 * detail::mebibyte;
    return {"shapes-" + cut.name,
            fmt::format("{}: {} floats, {:.1f} MiB, on {} ranks, medians of {}", cut.description,
                        to_string(cut.shape), static_cast<double>(cut.bytes()) / detail::mebibyte,
                        world_size(), options.repeats),
            race(contenders, cut.bytes(), options),
            {is_large ? Goal{"slabio", fastest_raw, 1.3, true} : Goal{"netcdf4", "slabio", 2, false},
             {"netcdf4", "slabio-run", 1.3, false},
             {"slabio-run", "slabio", 1.15, true},
             {"pnetcdf", "slabio-run-pnetcdf", 1, false},
             {"pnetcdf-tuned", "slabio-run-pnetcdf", 1, false}}};
}

}  // namespace

void Parts::check(const Path& path) const {
    int file = 0;
    check_netcdf(nc_open(path.c_str(), NC_NOWRITE, &file));
    std::vector<float> field(cut_.shape.cells());
    std::pair loaded(SIZE_MAX, SIZE_MAX);
    for_each({}, [&](const Put& put) {
        if (std::exchange(loaded, {put.step, put.variable}) != std::pair(put.step, put.variable)) {
            int variable = 0;
            check_netcdf(nc_inq_varid(file, name_of(put.variable).c_str(), &variable));
            const auto all = box_of({put.step, put.variable, whole(cut_.shape), {}});
            check_netcdf(nc_get_vara_float(file, variable, all.start.data(), all.count.data(), field.data()));
        }
        const float* next = put.values.data();
        detail::for_each_run(put.box, cut_.shape, [&](const Box& run) {
            if (!std::equal(next, next + run.cells(),
                            &field[detail::offset_in(whole(cut_.shape), run.start)])) {
                throw std::runtime_error(
                    fmt::format("{} differs in {}", name_of(put.variable), to_string(run)));
            }
            next += run.cells();
        });
    });
    check_netcdf(nc_close(file));
}

std::vector<Report> run_shapes(const Options& options) {
    std::vector<Report> reports;
    for (const Cut& cut : everyday_cuts(std::max<std::size_t>(Options().size / options.size, 1))) {
        if (fnmatch(options.shapes.c_str(), cut.name.c_str(), 0) == 0) {
            reports.push_back(run_cut(cut, options));
        }
    }
    return reports;
}

}  // namespace slabio::bench
