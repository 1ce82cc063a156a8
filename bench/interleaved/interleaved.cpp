#include <fmt/format.h>
#include <netcdf.h>

#include <slabio/slabio.hpp>

#include "bench/interleaved/columns.hpp"
#include "bench/raw.hpp"
#include "bench/workloads.hpp"
#include "formats/netcdf/netcdf_c.hpp"

namespace slabio::bench {

void check_field(const std::filesystem::path& path, const Columns& columns) {
    int file = 0;
    int variable = 0;
    detail::check_netcdf(nc_open(path.c_str(), NC_NOWRITE, &file));
    detail::check_netcdf(nc_inq_varid(file, Columns::name, &variable));
    columns.check([&](const Box& rows, std::span<Columns::Byte> values) {
        const detail::NetcdfBox<std::size_t> slab(rows);
        detail::check_netcdf(
            nc_get_vara(file, variable, slab.start.data(), slab.count.data(), values.data()));
    });
    detail::check_netcdf(nc_close(file));
}

namespace {

/// With the default settings: one box, or a box for each row. A `block` hint gives each rank its own chunks.
Contender slabio_batch(const std::string& name, const std::string& extension, const Columns& columns,
                       bool by_rows = false, const Shape& block = {}) {
    using Byte = Columns::Byte;
    const auto write = [&columns, by_rows, block](const std::filesystem::path& path) {
        Schema schema;
        const auto field = schema.variable<Byte>(
            Columns::name,
            {schema.dimension("row", columns.shape[0]), schema.dimension("line", Columns::lines),
             schema.dimension("column", columns.shape[2])},
            {.block = block});
        Writer writer(MPI_COMM_WORLD, path, schema);
        Batch batch;
        Box box = columns.box;
        box.count[0] = by_rows ? 1 : box.count[0];
        if (columns.has_gap()) {
            batch.add(field, box,
                      segments<Byte>({columns.first(), columns.rest().first(box.cells() - Columns::head)}));
        } else {
            batch.add(field, box, columns.all().first(box.cells()));
        }
        for (box.start[0] = box.count[0]; box.start[0] < columns.shape[0]; ++box.start[0]) {
            batch.add(field, box,
                      columns.rest().subspan(box.start[0] * Columns::plane - Columns::head, Columns::plane));
        }
        writer.put_all(batch);
        writer.close();
    };
    return {name, extension, write, [&columns](auto& path) { check_field(path, columns); }};
}

}  // namespace

Report run_interleaved(const Options& options) {
    const Columns with_gap(options.rows, true);
    const Columns without(options.rows, false);
    const Columns large(10 * options.rows, true);
    const std::vector<Contender> contenders{
        raw(std::as_bytes(without.all())), raw(std::as_bytes(without.all()), Tuning::best),
        raw_direct(std::as_bytes(without.all())), slabio_batch("slabio-netcdf4-gap", ".nc", with_gap),
        slabio_batch("slabio-netcdf4-no-gap", ".nc", without),
        slabio_batch("slabio-netcdf4-boxes-gap", ".nc", with_gap, true),
        slabio_batch("slabio-hdf5-gap", ".h5", with_gap), slabio_batch("slabio-cdf5-gap", ".cdf5", with_gap),
        slabio_batch("slabio-netcdf4-hint-gap", ".nc", with_gap, false, with_gap.box.count),
        hdf5_columns("hdf5-tuned-gap", with_gap),
#ifdef SLABIO_HAS_ADIOS2
        adios2_columns("adios2-gap", with_gap, Tuning::defaults),
        adios2_columns("adios2-tuned-gap", with_gap, Tuning::best),
#endif
        mpi_write_all("mpi-write-all-gap", with_gap), mpi_write_all("mpi-write-all-no-gap", without),
        mpi_write_all("mpi-write-all-1MiB-gap", with_gap, {{"cb_buffer_size", "1048576"}}),
        // Each rank reads, changes and writes the file by itself, under locks.
        mpi_write_all("mpi-write-all-tuned-gap", with_gap,
                      {{"romio_cb_write", "disable"}, {"romio_ds_write", "enable"}}),
        tenfold(raw(std::as_bytes(large.all().subspan(Columns::gap)))),
        tenfold(slabio_batch("slabio-netcdf4-gap", ".nc", large)),
        tenfold(slabio_batch("slabio-netcdf4-boxes-gap", ".nc", large, true))};
    std::vector<Goal> goals{{"slabio-netcdf4-gap", "slabio-netcdf4-no-gap", 1.1, true},
                            {"hdf5-tuned-gap", "slabio-netcdf4-hint-gap", 1, false}};
    for (const std::string name : {"slabio-netcdf4-gap", "slabio-netcdf4-boxes-gap"}) {
        goals.insert(goals.end(), {{name, fastest_raw, 1.1, true},
                                   {"adios2-gap", name, 1, false},
                                   {"adios2-tuned-gap", name, 1, false},
                                   {"mpi-write-all-gap", name, 4, false},
                                   {name + "-x10", name, 12, true}});
    }
    return {"interleaved",
            fmt::format("{} bytes, 16 columns a rank, on {} ranks, medians of {}", to_string(without.shape),
                        world_size(), options.repeats),
            race(contenders, without.shape.cells(), options), goals};
}

}  // namespace slabio::bench
