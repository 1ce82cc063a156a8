#pragma once

#include <netcdf.h>

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "formats/netcdf/netcdf_c.hpp"
#include "support/posix_file.hpp"

namespace slabio::bench {

/// Serial NetCDF-C does not sync.
inline void close_and_sync(int file, const std::filesystem::path& path) {
    detail::check_netcdf(nc_close(file));
    detail::PosixFile(path, detail::PosixFile::Access::write).sync();
}

/// Throws unless NetCDF-C reads `expected(i)` from the variable `names[i]`, which has one dimension.
template <class Expected>
void check_vectors(const std::filesystem::path& path, const std::vector<std::string>& names,
                   Expected expected) {
    int file = 0;
    detail::check_netcdf(nc_open(path.c_str(), NC_NOWRITE, &file));
    for (std::size_t i = 0; i < names.size(); ++i) {
        const std::filesystem::path name = "/" + names[i];
        int group = file;
        int variable = 0;
        if (name.parent_path() != "/") {
            detail::check_netcdf(nc_inq_grp_full_ncid(file, name.parent_path().c_str(), &group));
        }
        detail::check_netcdf(nc_inq_varid(group, name.filename().c_str(), &variable));
        const std::vector<double>& wanted = expected(i);
        std::vector<double> values(wanted.size());
        const std::size_t start = 0;
        const std::size_t count = values.size();
        detail::check_netcdf(nc_get_vara_double(group, variable, &start, &count, values.data()));
        if (values != wanted) {
            throw std::runtime_error("in " + names[i]);
        }
    }
    detail::check_netcdf(nc_close(file));
}

}  // namespace slabio::bench
