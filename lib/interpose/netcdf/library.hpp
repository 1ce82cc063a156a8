// What is used of NetCDF-C beyond its public functions. The library exports all of this, and has from 4.9.0
// on.
#pragma once

#include <mpi.h>
#include <netcdf.h>
#include <netcdf_dispatch.h>
#include <netcdf_filter.h>
#include <netcdf_par.h>

#include <bit>

#include "interpose/route.hpp"

extern "C" {

/// An open file.
struct NC {
    int ncid;
    int unused;
    const NC_Dispatch* dispatch;
    void* data;
    char* path;
    int mode;
};

// NOLINTBEGIN(readability-identifier-naming)
int NC_check_id(int ncid, NC** file);
void del_from_NCList(NC* file);
void free_NC(NC* file);
// NOLINTEND(readability-identifier-naming)
int nc4_file_change_ncid(int ncid, unsigned short file_number);
int nc4_convert_type(const void* from, void* to, nc_type from_type, nc_type to_type, size_t count,
                     int* is_out_of_range, const void* fill, int is_classic, int quantize_mode, int digits);
}

namespace slabio::interpose::netcdf {

/// An ncid is made of two numbers. Groups are numbered as they are defined, but depth first when a file is
/// opened.
inline std::size_t file_number(int ncid) {
    return static_cast<unsigned>(ncid) >> 16U;
}
inline std::size_t group_number(int ncid) {
    return static_cast<unsigned>(ncid) & 0xFFFFU;
}

inline constexpr int foreign_endianness =
    std::endian::native == std::endian::little ? NC_ENDIAN_BIG : NC_ENDIAN_LITTLE;

inline void check(int status) {
    if (status != NC_NOERR) {
        throw StockError(status, nc_strerror(status));
    }
}

inline NC& file_of(int ncid) {
    NC* file = nullptr;
    check(NC_check_id(ncid, &file));
    return *file;
}

}  // namespace slabio::interpose::netcdf
