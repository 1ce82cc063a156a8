#include "formats/hdf5/handle.hpp"
#include "formats/libraries.hpp"

#if SLABIO_HAS_NETCDF4
#include <netcdf.h>
#endif

namespace slabio::detail {

bool hdf5_has_filter(unsigned filter) {
    const QuietHdf5 quiet;
    const auto id = static_cast<H5Z_filter_t>(filter);
#if SLABIO_HAS_NETCDF4
    if (H5Zfilter_avail(id) <= 0) {
        nc_initialize();  // NetCDF-C, when it starts, adds its own folder of plugins.
    }
#endif
    return H5Zfilter_avail(id) > 0;
}

}  // namespace slabio::detail
