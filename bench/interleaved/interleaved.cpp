#include <fmt/format.h>
#include <netcdf.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include <slabio/slabio.hpp>

#include "bench/raw.hpp"
#include "bench/workloads.hpp"
#include "comm/mpi_call.hpp"
#include "formats/netcdf/netcdf_c.hpp"
#include "support/posix_file.hpp"

namespace slabio::bench {
namespace {

using detail::check_mpi;
using Byte = std::uint8_t;

constexpr std::size_t lines = 256;
constexpr std::size_t width = 16;
constexpr std::size_t plane = lines * width;
constexpr std::size_t head = 256;
constexpr std::size_t gap = 16;
constexpr const char* field_name = "field";

/// One rank's columns of a variable of rows × 256 × 16 P bytes, with or without a gap after the first 256.
class Columns {
public:
    Columns(std::size_t rows, bool has_gap)
        : shape{rows, lines, width * static_cast<std::size_t>(world_size())},
          box{{0, 0, width * static_cast<std::size_t>(world_rank())}, {rows, lines, width}},
          gap_(has_gap ? gap : 0),
          memory_(rows * plane + gap_) {
        for (std::size_t i = 0; i < rows * plane; ++i) {
            memory_[i < head ? i : i + gap_] = value_at(i / width * shape[2] + box.start[2] + i % width);
        }
    }

    [[nodiscard]] std::span<const Byte> first() const { return std::span(memory_).first(head); }
    [[nodiscard]] std::span<const Byte> rest() const { return std::span(memory_).subspan(head + gap_); }
    [[nodiscard]] std::span<const Byte> all() const { return memory_; }
    [[nodiscard]] bool has_gap() const { return gap_ > 0; }

    /// Checks this rank's share of the rows, each of which `read(row, values)` gets from the file.
    template <class Read>
    void check(Read read) const {
        std::vector<Byte> values(lines * shape[2]);
        const auto ranks = static_cast<std::size_t>(world_size());
        const auto rank = static_cast<std::size_t>(world_rank());
        for (std::size_t row = shape[0] * rank / ranks; row < shape[0] * (rank + 1) / ranks; ++row) {
            std::fill(values.begin(), values.end(), 0);
            read(row, std::span(values));
            for (std::size_t i = 0; i < values.size(); ++i) {
                if (values[i] != value_at(row * values.size() + i)) {
                    throw std::runtime_error(fmt::format("row {} is wrong", row));
                }
            }
        }
    }

    Shape shape;
    Box box;

private:
    static Byte value_at(std::size_t flat) { return static_cast<Byte>(1 + flat % 251); }

    std::size_t gap_;
    std::vector<Byte> memory_;
};

void check_field(const std::filesystem::path& path, const Columns& columns) {
    int file = 0;
    int variable = 0;
    detail::check_netcdf(nc_open(path.c_str(), NC_NOWRITE, &file));
    detail::check_netcdf(nc_inq_varid(file, field_name, &variable));
    columns.check([&](std::size_t row, std::span<Byte> values) {
        const detail::NetcdfBox<std::size_t> slab({{row, 0, 0}, {1, lines, columns.shape[2]}});
        detail::check_netcdf(
            nc_get_vara(file, variable, slab.start.data(), slab.count.data(), values.data()));
    });
    detail::check_netcdf(nc_close(file));
}

/// With the default settings and no hint: one box, or a box for each row.
Contender slabio_batch(const std::string& name, const std::string& extension, const Columns& columns,
                       bool by_rows = false) {
    const auto write = [&columns, by_rows](const std::filesystem::path& path) {
        Schema schema;
        const auto field = schema.variable<Byte>(
            field_name, {schema.dimension("row", columns.shape[0]), schema.dimension("line", lines),
                         schema.dimension("column", columns.shape[2])});
        Writer writer(MPI_COMM_WORLD, path, schema);
        Batch batch;
        Box box = columns.box;
        box.count[0] = by_rows ? 1 : box.count[0];
        if (columns.has_gap()) {
            batch.add(field, box,
                      segments<Byte>({columns.first(), columns.rest().first(box.cells() - head)}));
        } else {
            batch.add(field, box, columns.all().first(box.cells()));
        }
        for (box.start[0] = box.count[0]; box.start[0] < columns.shape[0]; ++box.start[0]) {
            batch.add(field, box, columns.rest().subspan(box.start[0] * plane - head, plane));
        }
        writer.put_all(batch);
        writer.close();
    };
    return {name, extension, write, [&columns](auto& path) { check_field(path, columns); }};
}

Contender mpi_write_all(const std::string& name, const Columns& columns, const char* buffer_size = nullptr) {
    const auto write = [&columns, buffer_size](const std::filesystem::path& path) {
        const auto as_ints = [](const Shape& shape) { return std::vector<int>(shape.begin(), shape.end()); };
        MPI_Datatype in_file = MPI_DATATYPE_NULL;
        MPI_Datatype in_memory = MPI_DATATYPE_NULL;
        MPI_Type_create_subarray(3, as_ints(columns.shape).data(), as_ints(columns.box.count).data(),
                                 as_ints(columns.box.start).data(), MPI_ORDER_C, MPI_BYTE, &in_file);
        const std::array<int, 2> lengths{head, static_cast<int>(columns.rest().size())};
        const std::array<MPI_Aint, 2> offsets{0, columns.rest().data() - columns.first().data()};
        MPI_Type_create_hindexed(2, lengths.data(), offsets.data(), MPI_BYTE, &in_memory);
        MPI_Type_commit(&in_file);
        MPI_Type_commit(&in_memory);
        MPI_Info info = MPI_INFO_NULL;
        MPI_Info_create(&info);
        if (buffer_size != nullptr) {
            MPI_Info_set(info, "cb_buffer_size", buffer_size);
        }
        MPI_File file = MPI_FILE_NULL;
        check_mpi(MPI_File_open(MPI_COMM_WORLD, path.c_str(), MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file));
        check_mpi(MPI_File_set_view(file, 0, MPI_BYTE, in_file, "native", MPI_INFO_NULL));
        check_mpi(MPI_File_write_all(file, columns.all().data(), 1, in_memory, MPI_STATUS_IGNORE));
        check_mpi(MPI_File_sync(file));
        check_mpi(MPI_File_close(&file));
        MPI_Info_free(&info);
        MPI_Type_free(&in_file);
        MPI_Type_free(&in_memory);
    };
    const auto check = [&columns](const std::filesystem::path& path) {
        const detail::PosixFile file(path, detail::PosixFile::Access::read);
        columns.check([&](std::size_t row, std::span<Byte> values) {
            static_cast<void>(
                file.read(row * values.size(), std::as_writable_bytes(values)));  // Zeros are wrong.
        });
    };
    return {name, ".raw", write, check};
}

}  // namespace

Report run_interleaved(const Options& options) {
    const Columns with_gap(options.rows, true);
    const Columns without(options.rows, false);
    const Columns large(10 * options.rows, true);
    const std::vector<Contender> contenders{
        raw(std::as_bytes(without.all())),
        slabio_batch("slabio-netcdf4-gap", ".nc", with_gap),
        slabio_batch("slabio-netcdf4-no-gap", ".nc", without),
        slabio_batch("slabio-netcdf4-boxes-gap", ".nc", with_gap, true),
        slabio_batch("slabio-hdf5-gap", ".h5", with_gap),
        slabio_batch("slabio-cdf5-gap", ".cdf5", with_gap),
        mpi_write_all("mpi-write-all-gap", with_gap),
        mpi_write_all("mpi-write-all-no-gap", without),
        mpi_write_all("mpi-write-all-1MiB-gap", with_gap, "1048576"),
        tenfold(raw(std::as_bytes(large.all().subspan(gap)))),
        tenfold(slabio_batch("slabio-netcdf4-gap", ".nc", large)),
        tenfold(slabio_batch("slabio-netcdf4-boxes-gap", ".nc", large, true))};
    return {"interleaved",
            fmt::format("{} bytes, 16 columns a rank, on {} ranks, medians of {}", to_string(without.shape),
                        world_size(), options.repeats),
            race(contenders, without.shape.cells(), options),
            {{"slabio-netcdf4-gap", "slabio-netcdf4-no-gap", 1.1, true},
             {"mpi-write-all-gap", "slabio-netcdf4-gap", 4, false},
             {"mpi-write-all-gap", "slabio-netcdf4-boxes-gap", 4, false},
             {"slabio-netcdf4-gap", "raw", 2, true},
             {"slabio-netcdf4-boxes-gap", "raw", 2, true},
             {"slabio-netcdf4-gap-x10", "slabio-netcdf4-gap", 12, true},
             {"slabio-netcdf4-boxes-gap-x10", "slabio-netcdf4-boxes-gap", 12, true}}};
}

}  // namespace slabio::bench
