#include "formats/netcdf/netcdf_c.hpp"

#include <netcdf.h>
#include <netcdf_filter.h>
#include <netcdf_mem.h>
#include <netcdf_par.h>

#include <algorithm>

#include "formats/libraries.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "transport/mpi_opening.hpp"

namespace slabio::detail {
namespace {

using Name = std::array<char, NC_MAX_NAME + 1>;

void check_definition(int status) {
    check_name_was_taken(status);
    check_netcdf(status, ErrorCode::unsupported);
}

/// The ids that an inquiry such as `nc_inq_grps` lists.
template <class Inquire>
std::vector<int> listed(Inquire inquire) {
    int count = 0;
    check_netcdf(inquire(&count, nullptr));
    std::vector<int> ids(static_cast<std::size_t>(count));
    check_netcdf(inquire(&count, ids.data()));
    return ids;
}

/// An enumeration is its integers. A compound of two floats named r and i is how netCDF4-python stores
/// complex numbers.
std::optional<Type> element_type(int group, nc_type code) {
    if (nc_type base = NC_NAT;
        code > NC_MAX_ATOMIC_TYPE && nc_inq_enum(group, code, nullptr, &base, nullptr, nullptr) == NC_NOERR) {
        return type_from_netcdf(base);
    }
    std::size_t size = 0;
    std::size_t fields = 0;
    if (code <= NC_MAX_ATOMIC_TYPE || nc_inq_compound(group, code, nullptr, &size, &fields) != NC_NOERR ||
        fields != 2) {
        return type_from_netcdf(code);
    }
    const Type type = size == size_of(Type::complex64) ? Type::complex64 : Type::complex128;
    for (const int field : {0, 1}) {
        Name name{};
        std::size_t offset = 0;
        nc_type field_type = NC_NAT;
        check_netcdf(
            nc_inq_compound_field(group, code, field, name.data(), &offset, &field_type, nullptr, nullptr));
        if (field_type != netcdf_type(part_type(type)) || !names_complex_part(name.data(), field) ||
            offset != (field == 0 ? 0 : size / 2)) {
            return std::nullopt;
        }
    }
    return size == size_of(type) ? std::optional(type) : std::nullopt;
}

}  // namespace

void check_netcdf(int status, ErrorCode code) {
    if (status != NC_NOERR) {
        fail_in_library(code, "NetCDF", nc_strerror(status));
    }
}

NetcdfC::NetcdfC(const std::filesystem::path& path, const Hints& hints) {
    const MpiOpening opening(path, hints);
    check_netcdf(nc_create_par(path.c_str(), NC_NETCDF4 | NC_CLOBBER, MPI_COMM_SELF, opening.info(), &id_));
}

// By its name, NetCDF-C would need MPI for it, or else lock it and share what it has cached with the
// program's own handles of that file.
NetcdfC::NetcdfC(const FileImage& image) {
    const MappedFile& mapped = mapped_.emplace(image.file(), image.size());
    for (const auto& [offset, bytes] : image.overlay().edits()) {
        mapped.change(offset, bytes);
    }
    check_netcdf(nc_open_mem("mapped", NC_NOWRITE, image.size(), mapped.data(), &id_), ErrorCode::bad_file);
}

NetcdfC::~NetcdfC() {
    if (id_ >= 0) {
        nc_close(id_);
    }
}

void NetcdfC::close() {
    check_netcdf(nc_close(std::exchange(id_, -1)));
}

int NetcdfC::define_group(int parent, const std::string& name) {
    int id = 0;
    check_definition(nc_def_grp(parent, name.c_str(), &id));
    return id;
}

int NetcdfC::define_dimension(int group, const std::string& name, std::size_t length) {
    int id = 0;
    check_definition(nc_def_dim(group, name.c_str(), length, &id));
    return id;
}

int NetcdfC::define_variable(int group, const StoredVariable& variable) {
    int id = 0;
    check_definition(nc_def_var(group, variable.name.c_str(), netcdf_type(variable.type.value()),
                                static_cast<int>(variable.dimensions.size()), variable.dimensions.data(),
                                &id));
    // This deletes `_FillValue`, so it comes before the attributes.
    check_definition(nc_def_var_fill(group, id, NC_NOFILL, nullptr));
    return id;
}

void NetcdfC::put_attribute(int group, int variable, const std::string& name, const AttributeValue& value) {
    if (!value.is_string_list()) {
        check_definition(nc_put_att(group, variable, name.c_str(), netcdf_type(value.type()), value.size(),
                                    value.bytes().data()));
        return;
    }
    std::vector<const char*> strings;
    for (const std::string& each : value.strings()) {
        strings.push_back(each.c_str());
    }
    check_definition(nc_put_att_string(group, variable, name.c_str(), strings.size(), strings.data()));
}

std::vector<std::pair<std::string, int>> NetcdfC::subgroups(int group) {
    std::vector<std::pair<std::string, int>> result;
    for (const int id : listed([&](int*count, int*ids) { return nc_inq_grps(group, count, ids); })) {
        Name name{};
        check_netcdf(nc_inq_grpname(id, name.data()));
        result.emplace_back(name.data(), id);
    }
    return result;
}

std::vector<NetcdfModel::StoredDimension> NetcdfC::dimensions(int group) {
    const auto unlimited = listed([&](int* count, int* ids) { return nc_inq_unlimdims(group, count, ids); });
    std::vector<StoredDimension> result;
    for (const int id : listed([&](int*count, int*ids) { return nc_inq_dimids(group, count, ids, 0); })) {
        Name name{};
        std::size_t length = 0;
        check_netcdf(nc_inq_dim(group, id, name.data(), &length));
        result.push_back({id, name.data(), length, std::count(unlimited.begin(), unlimited.end(), id) > 0});
    }
    return result;
}

std::vector<NetcdfModel::StoredVariable> NetcdfC::variables(int group) {
    int count = 0;
    check_netcdf(nc_inq_nvars(group, &count));
    std::vector<StoredVariable> result;
    for (int id = 0; id < count; ++id) {
        Name name{};
        nc_type type = NC_NAT;
        const auto dimensions = listed([&](int* dimension_count, int* ids) {
            return nc_inq_var(group, id, name.data(), &type, dimension_count, ids, nullptr);
        });
        int storage = NC_CONTIGUOUS;
        std::vector<std::size_t> chunks(dimensions.size());
        check_netcdf(nc_inq_var_chunking(group, id, &storage, chunks.data()));
        chunks.resize(storage == NC_CHUNKED ? chunks.size() : 0);
        std::size_t filter_count = 0;
        check_netcdf(nc_inq_var_filter_ids(group, id, &filter_count, nullptr));
        Filters filters(filter_count);
        check_netcdf(nc_inq_var_filter_ids(group, id, &filter_count, filters.data()));
        result.push_back(
            {name.data(), element_type(group, type), dimensions, chunks, filters, type == NC_STRING});
    }
    return result;
}

std::vector<std::string> NetcdfC::attribute_names(int group, int variable) {
    int count = 0;
    check_netcdf(nc_inq_varnatts(group, variable, &count));
    std::vector<std::string> names;
    for (int number = 0; number < count; ++number) {
        Name name{};
        check_netcdf(nc_inq_attname(group, variable, number, name.data()));
        names.emplace_back(name.data());
    }
    return names;
}

AttributeValue NetcdfC::attribute(int group, int variable, const std::string& name) {
    nc_type code = NC_NAT;
    std::size_t size = 0;
    check_netcdf(nc_inq_att(group, variable, name.c_str(), &code, &size));
    if (code == NC_STRING) {
        std::vector<char*> pointers(size);
        check_netcdf(nc_get_att_string(group, variable, name.c_str(), pointers.data()));
        std::vector<std::string> strings;
        strings.reserve(size);
        for (const char* each : pointers) {
            strings.emplace_back(each != nullptr ? each : "");
        }
        nc_free_string(size, pointers.data());
        return strings;
    }
    const auto type = element_type(group, code);
    if (!type) {
        fail(ErrorCode::unsupported, "it has a user-defined type");
    }
    Bytes bytes(size * size_of(*type));
    if (!bytes.empty()) {
        check_netcdf(nc_get_att(group, variable, name.c_str(), bytes.data()));
    }
    return {*type, bytes};
}

}  // namespace slabio::detail
