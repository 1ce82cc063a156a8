#include <zstd.h>

#include "formats/hdf5/handle.hpp"
#include "formats/libraries.hpp"

#if SLABIO_HAS_NETCDF4
#include <netcdf.h>
#endif

namespace slabio::detail {
namespace {

/// Gives the new size of what is in `buffer`, or 0 for a failure.
std::size_t run_zstd(unsigned flags, std::size_t parameter_count, const unsigned* parameters,
                     std::size_t bytes, std::size_t* room, void** buffer) {
    const bool unpacks = (flags & H5Z_FLAG_REVERSE) != 0;
    const std::size_t most = unpacks ? ZSTD_getFrameContentSize(*buffer, bytes) : ZSTD_compressBound(bytes);
    void* result = most > 0 && most <= UINT32_MAX ? H5allocate_memory(most, false) : nullptr;
    if (result == nullptr) {
        return 0;
    }
    const int level = parameter_count > 0 ? static_cast<int>(parameters[0]) : ZSTD_CLEVEL_DEFAULT;
    const std::size_t size = unpacks ? ZSTD_decompress(result, most, *buffer, bytes)
                                     : ZSTD_compress(result, most, *buffer, bytes, level);
    if (ZSTD_isError(size) != 0) {
        H5free_memory(result);
        return 0;
    }
    H5free_memory(std::exchange(*buffer, result));
    *room = most;
    return size;
}

}  // namespace

bool hdf5_has_filter(unsigned filter) {
    const QuietHdf5 quiet;
    const auto id = static_cast<H5Z_filter_t>(filter);
#if SLABIO_HAS_NETCDF4
    if (H5Zfilter_avail(id) <= 0) {
        nc_initialize();  // NetCDF-C, when it starts, adds its own folder of plugins.
    }
#endif
    // HDF5 wants the filter to make a dataset, and for the reads that slabio leaves to it. One that the
    // program has stays.
    if (filter == zstd_filter && H5Zfilter_avail(id) <= 0) {
        const H5Z_class2_t own{H5Z_CLASS_T_VERS, id, 1, 1, "zstd", nullptr, nullptr, run_zstd};
        check_hdf5(H5Zregister(&own));
    }
    return H5Zfilter_avail(id) > 0;
}

}  // namespace slabio::detail
