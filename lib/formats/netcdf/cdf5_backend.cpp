#include <pnetcdf.h>

#include <algorithm>
#include <cstring>

#include "comm/mpi_call.hpp"
#include "formats/libraries.hpp"
#include "formats/netcdf/cdf5_marks.hpp"
#include "formats/netcdf/header_check.hpp"
#include "formats/netcdf/placement.hpp"
#include "formats/patch.hpp"
#include "formats/trailer.hpp"
#include "geometry/boxes.hpp"
#include "schema/fill_value.hpp"
#include "schema/names.hpp"
#include "support/checksum.hpp"
#include "support/fail.hpp"
#include "support/first_failure.hpp"
#include "support/posix_file.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {
namespace {

/// Open MPI may stop after a write that the system cut short, with no error, and PnetCDF does not count the
/// bytes. Only reading them back tells.
constexpr bool hides_short_writes = is_open_mpi;

class Cdf5Backend final : public Backend, public WritableBackend {
public:
    explicit Cdf5Backend(const OpenRequest& request)
        : file_(request),
          placement_(file_),
          raw_(request.raw_file()),
          comm_(request.comm),
          swaps_in_place_(file_.swaps_in_place()) {
        MPI_Comm_rank(request.comm, &rank_);
        check_pnetcdf(ncmpi_begin_indep_data(file_.root()));
    }

    Contents describe(const Recorded& recorded) override {
        Contents contents = describe_netcdf(file_, recorded);
        const std::size_t size = raw_->size();
        for (const VariableDefinition& variable : contents.schema.variables()) {
            if (const std::size_t cells = placement_.cells_within(variable, size);
                cells < variable.shape.cells()) {
                contents.cut_short[variable.name] = cells;
            }
            contents.own_fills.emplace(variable.name,
                                       fill_or_default(variable));  // The format has no other mode.
        }
        return contents;
    }

    void read(const AnyVariable& variable, const Box& box, std::byte* values) override {
        // PnetCDF reads beyond the end of a file with success.
        if (placement_.offset_of(variable, last_cell(box)) + size_of(variable.type) > raw_->size()) {
            fail(ErrorCode::missing_data, "the file is cut short: it ends before these cells");
        }
        const NetcdfBox<MPI_Offset> at(box);
        watch_for_disk_faults([&] {
            check_pnetcdf(ncmpi_get_vara(file_.root(), placement_[variable.name].id, at.start.data(),
                                         at.count.data(), values, 0, MPI_DATATYPE_NULL));
        });
    }

    // PNETCDF_HINTS in the environment outranks any hint of ours, so safety cannot rest on hints. A call for
    // each run leaves MPI-IO nothing to sieve.
    void write(const AnyVariable& variable, const Box& box, const std::byte* values) override {
        const int id = placement_[variable.name].id;

        for_each_run(box, variable.shape, [&](const Box& run) {
            const std::size_t bytes = run.cells() * size_of(variable.type);
            const void* given = swaps_in_place_ ? std::memcpy(scratch_.get(bytes), values, bytes) : values;
            const NetcdfBox<MPI_Offset> at(run);
            watch_for_disk_faults([&] {
                check_pnetcdf(ncmpi_put_vara(file_.root(), id, at.start.data(), at.count.data(), given, 0,
                                             MPI_DATATYPE_NULL));
            });
            check_arrived(variable, run, values);
            values += bytes;
        });
    }

    // Posted alone and completed together, since a scalar has no way to write nothing.
    void write_together(std::span<const VariableWrite> writes) override {
        FirstFailure failure;
        std::vector<Bytes> copies;

        for (const VariableWrite& write : writes) {
            if (write.box) {
                failure.unless_failed([&] {
                    reserve(write.variable, *write.box);
                    const std::size_t bytes = write.box->cells() * size_of(write.variable.type);
                    Bytes& copy = copies.emplace_back(write.values, write.values + bytes);
                    const NetcdfBox<MPI_Offset> at(*write.box);
                    check_pnetcdf(ncmpi_iput_vara(file_.root(), placement_[write.variable.name].id,
                                                  at.start.data(), at.count.data(), copy.data(), 0,
                                                  MPI_DATATYPE_NULL, nullptr));
                });
            }
        }
        const auto wait_all = [](int id) { return ncmpi_wait_all(id, NC_REQ_ALL, nullptr, nullptr); };
        for (const auto call : {ncmpi_end_indep_data, +wait_all, ncmpi_begin_indep_data}) {
            failure.keep([&] { watch_for_disk_faults([&] { check_pnetcdf(call(file_.root())); }); });
        }
        wait_for_all_ranks(comm_);
        failure.rethrow();
        for (const VariableWrite& write : writes) {
            if (write.box) {
                check_arrived(write.variable, *write.box, write.values);
            }
        }
    }

    // The format has no other way to add a step than to write to it, so rank 0 writes one zero.
    void grow(const Growth& growth, std::size_t steps) override {
        if (steps <= placement_.steps() || growth.variables.empty()) {
            return;
        }
        const std::size_t old_end = placement_.index_offset();
        placement_.set_steps(steps);
        FirstFailure failure;
        if (rank_ == 0) {
            failure.keep([&] {
                raw_->resize(old_end);  // An earlier run's index would show in the new steps' holes.
                raw_->resize(placement_.index_offset());
            });
        }
        const AnyVariable& variable = growth.variables[0];
        const std::array<std::byte, size_of(Type::complex128)> zero{};
        VariableWrite write{variable, std::nullopt, zero.data()};
        if (rank_ == 0 && !failure.happened()) {
            write.box = leading_box(steps_of(variable.shape, steps - 1, 1), 0, 1);
        }
        failure.keep([&] { write_together({&write, 1}); });
        failure.rethrow();
    }

    std::optional<std::string> label() override {
        int number = 0;
        if (ncmpi_inq_attid(file_.root(), NC_GLOBAL, label_attribute, &number) != NC_NOERR) {
            return std::nullopt;
        }
        const AttributeValue label = file_.attribute(file_.root(), NC_GLOBAL, label_attribute);
        return label.type() == Type::character ? label.text() : "";
    }

    bool has_writers_mark() override { return has_cdf5_mark(*raw_, placement_); }

    Extract index(Sampling sampling) override {
        const auto trailer = decode_trailer(raw_->read(placement_.index_offset(), Trailer::bytes));
        if (!trailer) {
            return raw_->from(placement_.index_offset());  // as format versions up to 3 have it
        }
        const bool was_changed =
            trailer->header != checksum(raw_->read(0, placement_.header_bytes())) ||
            (sampling == Sampling::checked && trailer->samples != sample_checksum(*raw_, placement_));
        return was_changed ? Extract() : raw_->from(trailer->index_offset);
    }

    void flush() override {}  // PnetCDF caches nothing.

    void close() override {
        watch_for_disk_faults([&] { file_.close(); });
    }

private:
    void reserve(const AnyVariable& variable, const Box& box) {
        for_each_run(box, variable.shape, [&](const Box& run) {
            const std::size_t begin = placement_.offset_of(variable, run.start);
            raw_->reserve(begin,
                          placement_.offset_of(variable, last_cell(run)) + size_of(variable.type) - begin);
        });
    }

    void check_arrived(const AnyVariable& variable, const Box& box, const std::byte* values) {
        if (!hides_short_writes) {
            return;
        }
        const std::size_t bytes = box.cells() * size_of(variable.type);
        std::byte* stored = scratch_.get(bytes);
        read(variable, box, stored);
        if (std::memcmp(stored, values, bytes) != 0) {
            fail(ErrorCode::io, "the write was cut short; the disk may be full");
        }
    }

    Pnetcdf file_;
    Placement placement_;
    std::shared_ptr<PosixFile> raw_;
    MPI_Comm comm_;
    bool swaps_in_place_;
    Scratch scratch_;
    int rank_ = 0;
};

}  // namespace

std::unique_ptr<Backend> read_cdf5(const std::filesystem::path& path) {
    PosixFile raw(path, PosixFile::Access::read);
    if (const auto pending = pending_patch(raw); pending && is_half_done(raw, *pending)) {
        fail(ErrorCode::bad_file,
             "a crash came in the middle of a write of its header; resuming it mends that");
    }
    check_classic_header(raw);
    return std::make_unique<Cdf5Backend>(
        OpenRequest{.path = path, .raw = std::make_shared<PosixFile>(std::move(raw))});
}

std::unique_ptr<WritableBackend> write_cdf5(const OpenRequest& request) {
    return std::make_unique<Cdf5Backend>(request);
}

}  // namespace slabio::detail
