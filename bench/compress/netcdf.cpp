#include <netcdf.h>
#include <netcdf_par.h>

#include "bench/compress/field.hpp"
#include "formats/netcdf/netcdf_c.hpp"
#include "geometry/boxes.hpp"

namespace slabio::bench {
namespace {

using detail::check_netcdf;

detail::NetcdfBox<std::size_t> planes_in(const WavyField& field, std::size_t step) {
    return detail::NetcdfBox<std::size_t>(
        {detail::with_first(step, field.box.start), detail::with_first(1, field.box.count)});
}

void write_deflated(const std::filesystem::path& path, const WavyField& field, std::size_t bits) {
    int file = 0;
    int variable = 0;
    check_netcdf(nc_create_par(path.c_str(), NC_NETCDF4 | NC_CLOBBER, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    std::array<int, 4> dimensions{};
    const std::array names{"time", "z", "y", "x"};
    for (std::size_t d = 0; d < dimensions.size(); ++d) {
        check_netcdf(
            nc_def_dim(file, names.at(d), d == 0 ? WavyField::steps : field.shape[d - 1], &dimensions.at(d)));
    }
    check_netcdf(nc_def_var(file, WavyField::name, NC_FLOAT, 4, dimensions.data(), &variable));
    const std::array<std::size_t, 4> chunks{1, field.chunks[0], field.chunks[1], field.chunks[2]};
    check_netcdf(nc_def_var_chunking(file, variable, NC_CHUNKED, chunks.data()));
    check_netcdf(nc_def_var_deflate(file, variable, 1, 1, 1));
    check_netcdf(nc_def_var_fill(file, variable, NC_NOFILL, nullptr));
    if (bits > 0) {
        check_netcdf(nc_def_var_quantize(file, variable, NC_QUANTIZE_BITROUND, static_cast<int>(bits)));
    }
    check_netcdf(nc_enddef(file));
    check_netcdf(nc_var_par_access(file, variable, NC_COLLECTIVE));
    for (std::size_t step = 0; step < WavyField::steps; ++step) {
        const auto slab = planes_in(field, step);
        check_netcdf(nc_put_vara_float(file, variable, slab.start.data(), slab.count.data(),
                                       field.values(step).data()));
    }
    check_netcdf(nc_close(file));  // This syncs.
}

}  // namespace

Contender netcdf_deflate(const std::string& name, const WavyField& field, std::size_t bits) {
    return {name, ".nc", [&field, bits](auto& path) { write_deflated(path, field, bits); },
            [&field, bits](auto& path) {
                std::vector<float> values(field.values().size());
                read_with_netcdf(path, field, values);
                field.check(values, bits);
            }};
}

void read_with_netcdf(const std::filesystem::path& path, const WavyField& field, std::span<float> values) {
    int file = 0;
    int variable = 0;
    check_netcdf(nc_open(path.c_str(), NC_NOWRITE, &file));
    check_netcdf(nc_inq_varid(file, WavyField::name, &variable));
    check_netcdf(nc_set_var_chunk_cache(file, variable, 0, 1, 1));  // Each chunk is read once, and whole.
    for (std::size_t step = 0; step < WavyField::steps; ++step) {
        const auto slab = planes_in(field, step);
        check_netcdf(nc_get_vara_float(file, variable, slab.start.data(), slab.count.data(),
                                       &values[step * field.box.cells()]));
    }
    check_netcdf(nc_close(file));
}

}  // namespace slabio::bench
