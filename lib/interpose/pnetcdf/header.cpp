#include "interpose/pnetcdf/header.hpp"

#include <fmt/format.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <utility>

namespace slabio::interpose::pnetcdf {
namespace {

using Name = std::array<char, NC_MAX_NAME + 1>;

std::vector<Attribute> attributes_of(int ncid, int variable) {
    int count = 0;
    check(ncmpi_inq_varnatts(ncid, variable, &count));
    std::vector<Attribute> attributes;
    for (int number = 0; number < count; ++number) {
        Name name{};
        nc_type type = NC_NAT;
        MPI_Offset length = 0;
        check(ncmpi_inq_attname(ncid, variable, number, name.data()));
        check(ncmpi_inq_att(ncid, variable, name.data(), &type, &length));
        std::vector<std::byte> bytes(static_cast<std::size_t>(length) * size_of(type_from(type)));
        check(bytes.empty() ? NC_NOERR : ncmpi_get_att(ncid, variable, name.data(), bytes.data()));
        if (variable != NC_GLOBAL || std::string_view(name.data()) != label) {
            attributes.push_back({name.data(), {type_from(type), bytes}});
        }
    }
    return attributes;
}

void put_attributes(int ncid, int variable, const std::vector<Attribute>& attributes) {
    const std::vector<Attribute> held = attributes_of(ncid, variable);
    for (std::size_t i = 0; i < attributes.size(); ++i) {
        const Attribute& attribute = attributes[i];
        const auto put_as = [&](const char* name) {
            return ncmpi_put_att(ncid, variable, name, code_of(attribute.value.type()),
                                 static_cast<MPI_Offset>(attribute.value.size()),
                                 attribute.value.bytes().data());
        };
        const int status =
            i < held.size() && held[i].value == attribute.value ? NC_NOERR : put_as(attribute.name.c_str());
        if (status == NC_ELATEFILL) {  // The program has changed it in data mode, which stock allows.
            check(ncmpi_rename_att(ncid, variable, attribute.name.c_str(), label));
            check(put_as(label));
            check(ncmpi_rename_att(ncid, variable, label, attribute.name.c_str()));
        } else {
            check(status);
        }
    }
}

}  // namespace

LocalFile::LocalFile(const std::filesystem::path& path) {
    const int status = ncmpi_open(MPI_COMM_SELF, path.c_str(), NC_NOWRITE, MPI_INFO_NULL, &ncid_);
    if (status == NC_ENULLPAD) {
        ncmpi_close(ncid_);
    }
    check(status);
}

// It is opened and not created, since PnetCDF would try to remove the name.
LocalFile::LocalFile(Format format, MPI_Info info) : descriptor_(::memfd_create("slabio", MFD_CLOEXEC)) {
    const std::array<char, 48> empty_header{'C', 'D', 'F',
                                            format == Format::cdf1   ? '\1'
                                            : format == Format::cdf2 ? '\2'
                                                                     : '\5'};
    // Open MPI locks a semaphore by the name's last part, which a killed job may have left locked.
    ::sem_unlink(fmt::format("OMPIO_{}", descriptor_).c_str());
    if (::write(descriptor_, empty_header.data(), empty_header.size()) < 0 ||
        ncmpi_open(MPI_COMM_SELF, fmt::format("/proc/self/fd/{}", descriptor_).c_str(), NC_WRITE, info,
                   &ncid_) != NC_NOERR) {
        ::close(descriptor_);
        throw Lack("PnetCDF cannot open a file in memory with these hints");
    }
    ncmpi_redef(ncid_);
}

LocalFile::~LocalFile() {
    ncmpi_abort(ncid_);
    if (descriptor_ >= 0) {
        ::close(descriptor_);
    }
}

Format format_from(int code) {
    return code == NC_FORMAT_CLASSIC ? Format::cdf1
           : code == NC_FORMAT_CDF2  ? Format::cdf2
           : code == NC_FORMAT_CDF5  ? Format::cdf5
                                     : throw Lack("it is not in a classic format");
}

Definitions describe(int ncid) {
    Definitions all{{{.attributes = attributes_of(ncid, NC_GLOBAL)}}};
    int dimensions = 0;
    int variables = 0;
    int unlimited = -1;
    check(ncmpi_inq(ncid, &dimensions, &variables, nullptr, &unlimited));
    Name name{};
    for (int id = 0; id < dimensions; ++id) {
        MPI_Offset length = 0;
        check(ncmpi_inq_dim(ncid, id, name.data(), &length));
        all.dimensions[id] = {0, name.data(), id == unlimited ? 0 : static_cast<std::size_t>(length)};
    }
    for (int id = 0; id < variables; ++id) {
        Definitions::Variable& variable = all.groups[0].variables.emplace_back();
        nc_type type = NC_NAT;
        check(ncmpi_inq_var(ncid, id, name.data(), &type, &dimensions, nullptr, nullptr));
        variable.name = name.data();
        variable.type = type_from(type);
        variable.dimensions.resize(static_cast<std::size_t>(dimensions));
        check(ncmpi_inq_vardimid(ncid, id, variable.dimensions.data()));
        check(ncmpi_inq_var_fill(ncid, id, &variable.has_no_fill, nullptr));
        variable.attributes = attributes_of(ncid, id);
    }
    return all;
}

void define_in(int ncid, const Definitions& definitions) {
    int dimensions = 0;
    int variables = 0;
    int id = 0;
    check(ncmpi_inq(ncid, &dimensions, &variables, nullptr, nullptr));
    for (const auto& [number, dimension] : definitions.dimensions) {
        if (number >= dimensions) {
            check(
                ncmpi_def_dim(ncid, dimension.name.c_str(), static_cast<MPI_Offset>(dimension.length), &id));
        }
    }
    put_attributes(ncid, NC_GLOBAL, definitions.groups[0].attributes);
    for (int number = 0; const Definitions::Variable& variable : definitions.groups[0].variables) {
        if (number >= variables) {
            check(ncmpi_def_var(ncid, variable.name.c_str(), code_of(variable.type),
                                static_cast<int>(variable.dimensions.size()), variable.dimensions.data(),
                                &id));
        }
        put_attributes(ncid, number++, variable.attributes);
    }
}

std::size_t end_of_values(int ncid) {
    const Definitions definitions = describe(ncid);
    MPI_Offset end = 0;
    MPI_Offset record_bytes = 0;
    check(ncmpi_inq_header_size(ncid, &end));
    check(ncmpi_inq_recsize(ncid, &record_bytes));
    for (int id = 0; const Definitions::Variable& variable : definitions.groups[0].variables) {
        MPI_Offset last = 0;  // where its last record starts
        auto bytes = static_cast<MPI_Offset>(size_of(variable.type));
        check(ncmpi_inq_varoffset(ncid, id++, &last));
        for (const int dimension : variable.dimensions) {
            MPI_Offset length = 0;
            check(ncmpi_inq_dimlen(ncid, dimension, &length));
            if (definitions.dimensions.at(dimension).length == 0) {
                last += (length - 1) * record_bytes;
            } else {
                bytes *= length;
            }
        }
        end = std::max(end, last + bytes);
    }
    return static_cast<std::size_t>(end);
}

}  // namespace slabio::interpose::pnetcdf
