#include <fmt/format.h>

#include "bench/matrix/slabio.hpp"
#include "bench/workloads.hpp"

#ifdef SLABIO_HAS_FORTRAN

extern "C" void write_kernel_in_fortran(const char* path, int length, int side, int hint, int count,
                                        const int* places, const void* const* values);

namespace slabio::bench {
namespace {

Contender fortran_writer(const std::string& name, const Kernel& kernel, const Shape& hint) {
    std::vector<int> places;
    std::vector<const void*> values;
    for (const auto& [box, own] : kernel.blocks()) {
        for (const std::size_t number : {box.start[1] + 1, box.start[0] + 1, box.count[1], box.count[0]}) {
            places.push_back(static_cast<int>(number));
        }
        values.push_back(own.data());
    }
    const auto write = [=, side = kernel.size()](const std::filesystem::path& path) {
        write_kernel_in_fortran(path.c_str(), static_cast<int>(path.native().size()), static_cast<int>(side),
                                hint.empty() ? 0 : static_cast<int>(hint[0]), static_cast<int>(values.size()),
                                places.data(), values.data());
    };
    return {name, ".nc", write, [&kernel](auto& path) { check_with_netcdf(path, kernel); }};
}

}  // namespace

Report run_fortran(const Options& options) {
    const Kernel regular(options.size, {96});
    const Kernel irregular(options.size, {24, 168, 72, 120, 48, 144});
    std::vector<Contender> contenders;
    std::vector<Goal> goals;
    for (const auto& [name, kernel, hint] :
         {std::tuple("regular", &regular, Shape(96, 96)), {"irregular", &irregular, Shape()}}) {
        goals.push_back({fmt::format("fortran-{}", name), fmt::format("cpp-{}", name), 1.05, true});
        contenders.push_back(fortran_writer(goals.back().numerator, *kernel, hint));
        contenders.push_back(slabio_writer(goals.back().denominator, ".nc", *kernel, hint));
    }
    Options in_memory = options;
    in_memory.directory = options.tmpfs;
    return {"fortran",
            fmt::format("the lower triangle of {0} × {0} complex64 to {1} from Fortran and C++, on {2} "
                        "ranks, medians of {3}",
                        options.size, options.tmpfs.string(), world_size(), options.repeats),
            race(contenders, options.size * options.size * sizeof(Value), in_memory), goals};
}

}  // namespace slabio::bench

#else

slabio::bench::Report slabio::bench::run_fortran(const Options& /*options*/) {
    return {
        "fortran", "skipped: slabio was built without Fortran; build it with -DSLABIO_FORTRAN=ON", {}, {}};
}

#endif
