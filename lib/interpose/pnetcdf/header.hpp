// The definitions of a classic file, as stock PnetCDF tells and takes them.
#pragma once

#include <pnetcdf.h>

#include <filesystem>

#include "interpose/definitions.hpp"
#include "interpose/route.hpp"

namespace slabio::interpose::pnetcdf {

inline void check(int status) {
    if (status != NC_NOERR) {
        throw StockError(status, ncmpi_strerror(status));
    }
}

/// A stock file that this rank has open by itself.
class LocalFile {
public:
    /// For reading.
    explicit LocalFile(const std::filesystem::path& path);
    /// An empty one in memory, in define mode.
    LocalFile(Format format, MPI_Info info);
    LocalFile(const LocalFile&) = delete;
    LocalFile& operator=(const LocalFile&) = delete;
    ~LocalFile();

    [[nodiscard]] int ncid() const { return ncid_; }

private:
    int ncid_ = -1;
    int descriptor_ = -1;
};

/// From one of the `NC_FORMAT_` constants. Throws a `Lack` unless it is a classic format.
Format format_from(int code);
/// Without the label.
Definitions describe(int ncid);
/// Gives a file in define mode what it lacks of them, but for the fill modes.
void define_in(int ncid, const Definitions& definitions);
/// The offset behind a file's last value.
std::size_t end_of_values(int ncid);

}  // namespace slabio::interpose::pnetcdf
