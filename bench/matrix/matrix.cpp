#include <fmt/format.h>

#include "bench/matrix/slabio.hpp"
#include "bench/raw.hpp"
#include "bench/workloads.hpp"

namespace slabio::bench {

Report run_matrix(const Options& options) {
    const Kernel regular(options.size, {96});
    const Kernel irregular(options.size, irregular_groups);
    const Kernel whole_chunks(options.size, {512});

    std::vector<Contender> contenders = raw_writers(std::as_bytes(regular.values()));
    for (const auto& [format, extension] :
         {std::pair("netcdf4", ".nc"), {"hdf5", ".h5"}, {"cdf5", ".cdf5"}}) {
        contenders.push_back(
            slabio_writer(fmt::format("slabio-{}-regular", format), extension, regular, {96, 96}));
        contenders.push_back(
            slabio_writer(fmt::format("slabio-{}-irregular", format), extension, irregular, {}));
    }
    std::vector<Goal> goals;
    for (const auto& [blocks, kernel] : {std::pair("-regular", &regular), {"-irregular", &irregular}}) {
        const auto named = [blocks = blocks](const char* contender) {
            return contender + std::string(blocks);
        };
#ifdef SLABIO_HAS_ADIOS2
        contenders.push_back(adios2_bp5(named("adios2"), *kernel, Tuning::defaults));
        contenders.push_back(adios2_bp5(named("adios2-tuned"), *kernel, Tuning::best));
#endif
        contenders.push_back(netcdf(named("yambo"), *kernel, yambos_recipe()));
        const std::string own = named("slabio-netcdf4");
        goals.insert(goals.end(), {{own, fastest_raw, 1.1, true},
                                   {named("slabio-cdf5"), fastest_raw, 1.5, true},
                                   {named("adios2"), own, 1, false},
                                   {named("adios2-tuned"), own, 1, false},
                                   {named("hdf5-tuned"), own, 1, false},
                                   {named("slabio-hdf5"), own, 1.1, true}});
    }
    goals.insert(goals.end(), {{"yambo-irregular", "slabio-netcdf4-irregular", 3, false},
                               {"pnetcdf-iput-regular", "slabio-cdf5-regular", 3, false}});
    contenders.insert(contenders.end(),
                      {netcdf("netcdf4-contiguous-regular", regular, {}),
                       netcdf("netcdf4-tuned-regular", regular, {{96, 96}}),
                       netcdf("netcdf4-tuned-irregular", irregular, {{512, 512}}),
                       netcdf("netcdf4-whole-chunks", whole_chunks, {{512, 512}}),
                       parallel_hdf5("hdf5-tuned-regular", regular, {96}),
                       parallel_hdf5("hdf5-tuned-irregular", irregular,
                                     {0, true, {{"cb_config_list", "*:*"}, {"cb_buffer_size", "4194304"}}}),
                       pnetcdf_iput("pnetcdf-iput-regular", regular),
                       pnetcdf_iput("pnetcdf-tuned-regular", regular, every_rank_aggregates())});

    return {"matrix",
            fmt::format("the lower triangle of {0} × {0} complex64, on {1} ranks, medians of {2}",
                        options.size, world_size(), options.repeats),
            race(contenders, options.size * options.size * sizeof(Value), options), goals};
}

}  // namespace slabio::bench
