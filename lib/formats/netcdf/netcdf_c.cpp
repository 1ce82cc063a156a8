#include "formats/netcdf/netcdf_c.hpp"

#include <netcdf.h>
#include <netcdf_par.h>

#include "formats/libraries.hpp"
#include "transport/mpi_opening.hpp"

namespace slabio::detail {
namespace {

void check_definition(int status) {
    check_name_was_taken(status);
    check_netcdf(status, ErrorCode::unsupported);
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

int NetcdfC::define_variable(int group, const NetcdfContents::StoredVariable& variable) {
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

}  // namespace slabio::detail
