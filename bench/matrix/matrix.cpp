#include <fmt/format.h>

#include "bench/matrix/slabio.hpp"
#include "bench/raw.hpp"
#include "bench/workloads.hpp"

namespace slabio::bench {

Report run_matrix(const Options& options) {
    const Kernel regular(options.size, {96});
    const Kernel irregular(options.size, irregular_groups);
    const Kernel whole_chunks(options.size, {512});
    constexpr NetcdfRecipe yambo{.chunk_edge = 512, .fill = true, .syncs = 20};

    std::vector<Contender> contenders{raw(std::as_bytes(regular.values()))};
    for (const auto& [format, extension] :
         {std::pair("netcdf4", ".nc"), {"hdf5", ".h5"}, {"cdf5", ".cdf5"}}) {
        contenders.push_back(
            slabio_writer(fmt::format("slabio-{}-regular", format), extension, regular, {96, 96}));
        contenders.push_back(
            slabio_writer(fmt::format("slabio-{}-irregular", format), extension, irregular, {}));
    }
#ifdef SLABIO_HAS_ADIOS2
    contenders.push_back(adios2_bp5("adios2-regular", regular));
    contenders.push_back(adios2_bp5("adios2-irregular", irregular));
#endif
    contenders.push_back(netcdf("yambo-regular", regular, yambo));
    contenders.push_back(netcdf("yambo-irregular", irregular, yambo));
    contenders.push_back(netcdf("netcdf4-contiguous-regular", regular, {}));
    contenders.push_back(netcdf("netcdf4-whole-chunks", whole_chunks, {.chunk_edge = 512}));
    contenders.push_back(pnetcdf_iput("pnetcdf-iput-regular", regular));

    return {"matrix",
            fmt::format("the lower triangle of {0} × {0} complex64, on {1} ranks, medians of {2}",
                        options.size, world_size(), options.repeats),
            race(contenders, options.size * options.size * sizeof(Value), options),
            {{"slabio-netcdf4-regular", "raw", 1.3, true},
             {"slabio-netcdf4-irregular", "raw", 1.5, true},
             {"yambo-irregular", "slabio-netcdf4-irregular", 3, false},
             {"adios2-irregular", "slabio-netcdf4-irregular", 1, false},
             {"slabio-hdf5-regular", "slabio-netcdf4-regular", 1.1, true},
             {"slabio-hdf5-irregular", "slabio-netcdf4-irregular", 1.1, true},
             {"pnetcdf-iput-regular", "slabio-cdf5-regular", 3, false}}};
}

}  // namespace slabio::bench
