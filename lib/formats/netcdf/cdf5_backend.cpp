#include <pnetcdf.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "formats/libraries.hpp"
#include "formats/netcdf/pnetcdf.hpp"
#include "geometry/boxes.hpp"

#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/first_failure.hpp"
#include "support/posix_file.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {
namespace {

constexpr const char* label_attribute = "_slabio";
/// What an `actual_range` of two doubles takes in the header.
constexpr std::size_t range_attribute_bytes = 48;

/// Open MPI may stop after a write that the system cut short, with no error, and PnetCDF does not count the
/// bytes. Only reading them back tells.
#ifdef OPEN_MPI
constexpr bool hides_short_writes = true;
#else
constexpr bool hides_short_writes = false;
#endif

template <class Inquire>
std::size_t inquired(Inquire inquire) {
    MPI_Offset value = 0;
    check_pnetcdf(inquire(&value));
    return static_cast<std::size_t>(value);
}

/// Where the variables lie in the file.
class Placement {
public:
    struct Place {
        int id;
        std::size_t begin;
        std::size_t record_stride;  ///< 0 unless its first dimension is the unlimited one
    };

    explicit Placement(Pnetcdf& file) {
        const int id = file.root();
        const auto dimensions = file.dimensions(id);
        stride_ = inquired([&](auto* size) { return ncmpi_inq_recsize(id, size); });
        fixed_end_ = inquired([&](auto* size) { return ncmpi_inq_header_size(id, size); });
        for (const auto& variable : file.variables(id)) {
            Place place{static_cast<int>(places_.size()), 0, 0};
            place.begin = inquired([&](auto* offset) { return ncmpi_inq_varoffset(id, place.id, offset); });
            std::size_t bytes = size_of(variable.type.value());
            for (const int number : variable.dimensions) {
                const auto& dimension = dimensions.at(static_cast<std::size_t>(number));
                bytes *= dimension.unlimited ? 1 : dimension.length;
                place.record_stride += dimension.unlimited ? stride_ : 0;
                steps_ = dimension.unlimited ? dimension.length : steps_;
            }
            if (place.record_stride > 0) {
                steps_begin_ = std::min(steps_begin_.value_or(place.begin), place.begin);
            } else {
                fixed_end_ = std::max(fixed_end_, place.begin + bytes);
            }
            places_[variable.name] = place;
        }
    }

    [[nodiscard]] bool empty() const { return places_.empty(); }
    const Place& operator[](const std::string& variable) const { return places_.at(variable); }
    /// The index follows the data, where the format's readers never look.
    [[nodiscard]] std::size_t index_offset() const {
        return round_up(steps_begin_ ? *steps_begin_ + steps_ * stride_ : fixed_end_, 8);
    }
    [[nodiscard]] std::size_t steps() const { return steps_; }
    void set_steps(std::size_t steps) { steps_ = steps; }

    /// The offset just after the last cell of `box`.
    [[nodiscard]] std::size_t end_offset(const AnyVariable& variable, const Box& box) const {
        const Place& place = (*this)[variable.name];
        Shape last = last_cell(box);
        const std::size_t record = place.record_stride > 0 ? std::exchange(last[0], 0) : 0;
        return place.begin + record * place.record_stride +
               (offset_in(whole(variable.shape), last) + 1) * size_of(variable.type);
    }

private:
    std::map<std::string, Place> places_;
    std::size_t fixed_end_ = 0;
    std::optional<std::size_t> steps_begin_;
    std::size_t stride_ = 0;
    std::size_t steps_ = 0;
};

class Cdf5Backend final : public WritableBackend {
public:
    explicit Cdf5Backend(const OpenRequest& request)
        : file_(request),
          placement_(file_),
          raw_(request.path,
               request.access == Access::read ? PosixFile::Access::read : PosixFile::Access::write) {
        MPI_Comm_rank(request.comm, &rank_);
        if (request.access != Access::write_metadata) {
            check_pnetcdf(ncmpi_begin_indep_data(file_.root()));
        }
    }

    Contents describe(const Recorded& recorded) override { return describe_netcdf(file_, recorded); }

    void read(const AnyVariable& variable, const Box& box, std::byte* values) override {
        // PnetCDF reads beyond the end of a file with success.
        if (placement_.end_offset(variable, box) > raw_.size()) {
            fail(ErrorCode::missing_data, "the file is cut short: it ends before these cells");
        }
        const NetcdfBox<MPI_Offset> at(box);
        check_pnetcdf(ncmpi_get_vara(file_.root(), placement_[variable.name].id, at.start.data(),
                                     at.count.data(), values, 0, MPI_DATATYPE_NULL));
    }

    // PNETCDF_HINTS in the environment outranks any hint of ours, so safety cannot rest on hints. A call for
    // each run leaves MPI-IO nothing to sieve, and PnetCDF may swap the bytes of a copy as it likes.
    void write(const AnyVariable& variable, const Box& box, const std::byte* values) override {
        const int id = placement_[variable.name].id;

        for_each_run(box, variable.shape, [&](const Box& run) {
            const std::size_t bytes = run.cells() * size_of(variable.type);
            std::byte* copy = scratch_.get(bytes);
            std::copy_n(values, bytes, copy);
            const NetcdfBox<MPI_Offset> at(run);
            check_pnetcdf(ncmpi_put_vara(file_.root(), id, at.start.data(), at.count.data(), copy, 0,
                                         MPI_DATATYPE_NULL));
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
                    const std::size_t bytes = write.box->cells() * size_of(write.variable.type);

                    Bytes& copy = copies.emplace_back(write.values, write.values + bytes);
                    const NetcdfBox<MPI_Offset> at(*write.box);
                    check_pnetcdf(ncmpi_iput_vara(file_.root(), placement_[write.variable.name].id,
                                                  at.start.data(), at.count.data(), copy.data(), 0,
                                                  MPI_DATATYPE_NULL, nullptr));
                });
            }
        }
        const std::array results{ncmpi_end_indep_data(file_.root()),
                                 ncmpi_wait_all(file_.root(), NC_REQ_ALL, nullptr, nullptr),
                                 ncmpi_begin_indep_data(file_.root())};
        failure.rethrow();
        std::ranges::for_each(results, [](int result) { check_pnetcdf(result); });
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
                raw_.resize(old_end);  // An earlier run's index would show in the new steps' holes.
                raw_.resize(placement_.index_offset());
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
        return file_.attribute(file_.root(), NC_GLOBAL, label_attribute).text();
    }

    Bytes index() override {
        const std::size_t offset = placement_.index_offset();
        return raw_.read(offset, std::max(raw_.size(), offset) - offset);
    }

    void set_label(const std::string& label) override {
        file_.put_attribute(file_.root(), NC_GLOBAL, label_attribute, label);
    }

    void set_index(ByteSpan index) override {
        raw_.write(placement_.index_offset(), index);
        raw_.resize(placement_.index_offset() + index.size());
        if (placement_.empty()) {
            lone_index_.assign(index.begin(), index.end());
        }
    }

    void set_ranges(const RangeAttributes& ranges) override {
        if (ranges.empty()) {
            return;
        }
        check_pnetcdf(ncmpi_redef(file_.root()));
        for (const auto& [name, value] : ranges) {
            const int id = placement_[name].id;
            if (value) {
                file_.put_attribute(file_.root(), id, range_attribute, *value);
            } else if (const int status = ncmpi_del_att(file_.root(), id, range_attribute);
                       status != NC_ENOTATT) {
                check_pnetcdf(status);
            }
        }
        // The header grows into the room left at creation; asking for no more room leaves the data where it
        // is.
        check_pnetcdf(ncmpi__enddef(file_.root(), 0, 4, 0, 4));
        placement_ = Placement(file_);
    }

    void flush() override {}  // PnetCDF caches nothing.

    void close() override {
        file_.close();
        if (!lone_index_.empty()) {
            raw_.write(placement_.index_offset(), lone_index_);
        }
    }

private:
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
    PosixFile raw_;
    Scratch scratch_;
    int rank_ = 0;
    Bytes
        lone_index_;  ///< of a file with no variables, which PnetCDF cuts down to its header when closing it
};

}  // namespace

void create_cdf5(const std::filesystem::path& path, const Blueprint& blueprint, const Hints& hints) {
    Pnetcdf file(path, hints);
    define_netcdf(file, blueprint);
    file.put_attribute(file.root(), NC_GLOBAL, label_attribute, blueprint.label);
    const auto boundary = static_cast<MPI_Offset>(alignment_for(hints).boundary);
    const std::size_t room = blueprint.schema.variables().size() * range_attribute_bytes;
    check_pnetcdf(ncmpi__enddef(file.root(), static_cast<MPI_Offset>(room), boundary, 0, boundary));
    const std::size_t size = Placement(file).index_offset();
    file.close();
    PosixFile(path, PosixFile::Access::write).resize(size);
}

std::unique_ptr<WritableBackend> open_cdf5(const OpenRequest& request) {
    return std::make_unique<Cdf5Backend>(request);
}

}  // namespace slabio::detail
