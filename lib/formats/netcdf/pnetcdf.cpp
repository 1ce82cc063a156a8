#include "formats/netcdf/pnetcdf.hpp"

#include <pnetcdf.h>

#include "formats/libraries.hpp"
#include "formats/netcdf/classic_header.hpp"
#include "support/fail.hpp"
#include "transport/mpi_opening.hpp"

namespace slabio::detail {
namespace {

using Name = std::array<char, NC_MAX_NAME + 1>;

/// From version 1.15 on, PnetCDF would bypass MPI-IO, and with it the hints for striping.
Hints through_mpi_io(Hints hints) {
    hints.try_emplace("nc_driver", "mpiio");
    hints["slabio_run"] = "off";  // The program may run under that, and these calls are for stock.
    return hints;
}

void check_defined(int status) {
    check_name_was_taken(status);
    check_pnetcdf(status, ErrorCode::unsupported);
}

}  // namespace

void check_pnetcdf(int status, ErrorCode code) {
    if (status != NC_NOERR) {
        fail_in_library(code, "PnetCDF", ncmpi_strerror(status));
    }
}

Pnetcdf::Pnetcdf(const std::filesystem::path& path, Format format, const Hints& hints) {
    const auto lock = lock_libraries();
    const int offsets = format == Format::cdf2 ? NC_64BIT_OFFSET : NC_64BIT_DATA;
    check_pnetcdf(ncmpi_create(MPI_COMM_SELF, path.c_str(),
                               NC_CLOBBER | (format == Format::cdf1 ? 0 : offsets),
                               MpiOpening(path, through_mpi_io(hints)).info(), &id_));
}

Pnetcdf::Pnetcdf(const FileImage& image, std::optional<std::size_t> shift) : copy_(PosixFile::in_memory()) {
    const auto lock = lock_libraries();
    copy_->write(0, ClassicHeader(image).tidied(image, shift));
    const std::filesystem::path& path = copy_->path();
    const int status =
        ncmpi_open(MPI_COMM_SELF, path.c_str(), NC_WRITE, MpiOpening(path, through_mpi_io({})).info(), &id_);
    // Old writers padded the header with other bytes than zeros, which PnetCDF reports but copes with.
    check_pnetcdf(status == NC_ENULLPAD ? NC_NOERR : status, ErrorCode::bad_file);
}

Pnetcdf::~Pnetcdf() {
    if (id_ >= 0) {
        const auto lock = lock_libraries();
        ncmpi_close(id_);
    }
}

std::size_t Pnetcdf::header_bytes() const {
    MPI_Offset size = 0;
    check_pnetcdf(ncmpi_inq_header_size(id_, &size));
    return static_cast<std::size_t>(size);
}

bool Pnetcdf::has_attribute(int variable, const std::string& name) const {
    int number = 0;
    return ncmpi_inq_attid(id_, variable, name.c_str(), &number) == NC_NOERR;
}

void Pnetcdf::close() {
    const auto lock = lock_libraries();
    check_pnetcdf(ncmpi_close(std::exchange(id_, -1)));
}

int Pnetcdf::define_group(int /*parent*/, const std::string& /*name*/) {
    fail(ErrorCode::unsupported, "a classic file has no groups");
}

int Pnetcdf::define_dimension(int group, const std::string& name, std::size_t length) {
    int id = 0;
    check_defined(ncmpi_def_dim(group, name.c_str(), static_cast<MPI_Offset>(length), &id));
    return id;
}

int Pnetcdf::define_variable(int group, const StoredVariable& variable) {
    int id = 0;
    check_defined(ncmpi_def_var(group, variable.name.c_str(), netcdf_type(variable.type.value()),
                                static_cast<int>(variable.dimensions.size()), variable.dimensions.data(),
                                &id));
    return id;
}

void Pnetcdf::put_attribute(int group, int variable, const std::string& name, const AttributeValue& value) {
    const AttributeValue plain = value.is_string_list() ? AttributeValue(value.text()) : value;
    check_defined(ncmpi_put_att(group, variable, name.c_str(), netcdf_type(plain.type()),
                                static_cast<MPI_Offset>(plain.size()), plain.bytes().data()));
}

std::vector<NetcdfContents::StoredDimension> Pnetcdf::dimensions(int group) {
    int count = 0;
    int unlimited = -1;
    check_pnetcdf(ncmpi_inq(group, &count, nullptr, nullptr, &unlimited));
    std::vector<StoredDimension> result;
    for (int id = 0; id < count; ++id) {
        Name name{};
        MPI_Offset length = 0;
        check_pnetcdf(ncmpi_inq_dim(group, id, name.data(), &length));
        result.push_back({id, name.data(), static_cast<std::size_t>(length), id == unlimited});
    }
    return result;
}

std::vector<NetcdfContents::StoredVariable> Pnetcdf::variables(int group) {
    int count = 0;
    check_pnetcdf(ncmpi_inq_nvars(group, &count));
    std::vector<StoredVariable> result;
    for (int id = 0; id < count; ++id) {
        int dimension_count = 0;
        check_pnetcdf(ncmpi_inq_varndims(group, id, &dimension_count));
        Name name{};
        nc_type type = NC_NAT;
        std::vector<int> dimensions(static_cast<std::size_t>(dimension_count));
        check_pnetcdf(ncmpi_inq_var(group, id, name.data(), &type, nullptr, dimensions.data(), nullptr));
        MPI_Offset begin = 0;
        check_pnetcdf(ncmpi_inq_varoffset(group, id, &begin));
        result.push_back({name.data(), type_from_netcdf(type), dimensions});
        result.back().begin = static_cast<std::size_t>(begin);
    }
    return result;
}

std::vector<std::string> Pnetcdf::attribute_names(int group, int variable) {
    int count = 0;
    check_pnetcdf(variable == global ? ncmpi_inq_natts(group, &count)
                                     : ncmpi_inq_varnatts(group, variable, &count));
    std::vector<std::string> names(static_cast<std::size_t>(count));
    for (std::size_t number = 0; number < names.size(); ++number) {
        Name name{};
        check_pnetcdf(ncmpi_inq_attname(group, variable, static_cast<int>(number), name.data()));
        names[number] = name.data();
    }
    return names;
}

AttributeValue Pnetcdf::attribute(int group, int variable, const std::string& name) {
    nc_type code = NC_NAT;
    MPI_Offset size = 0;
    check_pnetcdf(ncmpi_inq_att(group, variable, name.c_str(), &code, &size));
    const Type type = type_from_netcdf(code).value();
    Bytes bytes(static_cast<std::size_t>(size) * size_of(type));
    if (!bytes.empty()) {
        check_pnetcdf(ncmpi_get_att(group, variable, name.c_str(), bytes.data()));
    }
    return {type, bytes};
}

}  // namespace slabio::detail
