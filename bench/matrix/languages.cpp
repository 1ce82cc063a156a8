#include "bench/matrix/slabio.hpp"
#include "bench/workloads.hpp"

#ifdef SLABIO_HAS_FORTRAN

extern "C" void write_kernel_in_fortran(int comm, const char* path, int length, int side, int hint, int count,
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
        write_kernel_in_fortran(MPI_Comm_c2f(MPI_COMM_WORLD), path.c_str(),
                                static_cast<int>(path.native().size()), static_cast<int>(side),
                                hint.empty() ? 0 : static_cast<int>(hint[0]), static_cast<int>(values.size()),
                                places.data(), values.data());
    };
    return {name, ".nc", write, [&kernel](auto& path) { check_with_netcdf(path, kernel); }};
}

}  // namespace

Report run_fortran(const Options& options) {
    const MakePair pair = [](const std::string& blocks, const Kernel& kernel, const Shape& hint) {
        return std::array{fortran_writer("fortran-" + blocks, kernel, hint),
                          slabio_writer("cpp-" + blocks, ".nc", kernel, hint)};
    };
    return race_pairs_in_memory("fortran", "from Fortran and C++", options, pair);
}

}  // namespace slabio::bench

#else

slabio::bench::Report slabio::bench::run_fortran(const Options& /*options*/) {
    return {
        "fortran", "skipped: slabio was built without Fortran; build it with -DSLABIO_FORTRAN=ON", {}, {}};
}

#endif
