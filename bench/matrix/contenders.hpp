#pragma once

#include <filesystem>
#include <string>

#include "bench/harness.hpp"
#include "bench/matrix/kernel.hpp"

namespace slabio::bench {

// The contenders keep a reference to the kernel.

inline constexpr const char* kernel_name = "kernel";

struct NetcdfRecipe {
    Shape chunks{};  ///< empty: contiguous
    bool fill = false;
    std::size_t syncs = 0;
};
/// The default fill, and a sync every 5%.
inline NetcdfRecipe yambos_recipe(const Shape& chunks = {512, 512}) {
    return {chunks, true, 20};
}
/// NetCDF-4 with an independent put for each block.
Contender netcdf(const std::string& name, const Kernel& kernel, const NetcdfRecipe& recipe);
struct Hdf5Recipe {
    std::size_t chunk_edge = 0;  ///< 0: contiguous
    bool is_collective = false;  ///< a write for each row of blocks, and not for each block
    Hints hints{};
};
Contender parallel_hdf5(const std::string& name, const Kernel& kernel, const Hdf5Recipe& recipe);
/// CDF-5 with `iput` for each block and one `wait_all`.
Contender pnetcdf_iput(const std::string& name, const Kernel& kernel, const Hints& hints = {});
/// BP5 with statistics. Only in builds that found ADIOS2.
Contender adios2_bp5(const std::string& name, const Kernel& kernel, Tuning tuning);

/// Reads any of the three formats back with NetCDF-C.
void check_with_netcdf(const std::filesystem::path& path, const Kernel& kernel);

}  // namespace slabio::bench
