#include <adios2.h>

#include "bench/matrix/contenders.hpp"
#include "support/posix_file.hpp"

namespace slabio::bench {
namespace {

adios2::Box<adios2::Dims> selection(const Box& box) {
    return {{box.start[0], box.start[1], 0}, {box.count[0], box.count[1], 2}};
}

/// ADIOS2 keeps no statistics of complex numbers, so the kernel is floats with a last dimension of 2.
void write(const std::filesystem::path& path, const Kernel& kernel) {
    adios2::ADIOS adios(MPI_COMM_WORLD);
    adios2::IO io = adios.DeclareIO("write");
    io.SetEngine("BP5");
    io.SetParameter("StatsLevel", "1");
    auto variable =
        io.DefineVariable<float>(kernel_name, {kernel.size(), kernel.size(), 2}, {0, 0, 0}, {1, 1, 2});
    adios2::Engine engine = io.Open(path.string(), adios2::Mode::Write);
    engine.BeginStep();
    for (const auto& [box, values] : kernel.blocks()) {
        variable.SetSelection(selection(box));
        engine.Put(variable, reinterpret_cast<const float*>(values.data()), adios2::Mode::Deferred);
    }
    engine.EndStep();
    engine.Close();
    MPI_Barrier(MPI_COMM_WORLD);
    for (const auto& entry : std::filesystem::directory_iterator(path)) {  // ADIOS2 does not sync.
        detail::PosixFile(entry.path(), detail::PosixFile::Access::write).sync();
    }
}

void check(const std::filesystem::path& path, const Kernel& kernel) {
    adios2::ADIOS adios(MPI_COMM_WORLD);
    adios2::IO io = adios.DeclareIO("read");
    adios2::Engine engine = io.Open(path.string(), adios2::Mode::ReadRandomAccess);
    auto variable = io.InquireVariable<float>(kernel_name);
    std::vector<Value> values;
    for (const Box& band : kernel.bands()) {
        values.assign(band.cells(), {});
        variable.SetSelection(selection(band));
        engine.Get(variable, reinterpret_cast<float*>(values.data()), adios2::Mode::Sync);
        Kernel::check(band, values);
    }
    engine.Close();
}

}  // namespace

Contender adios2_bp5(const std::string& name, const Kernel& kernel) {
    return {name, ".bp", [&kernel](auto& path) { write(path, kernel); },
            [&kernel](auto& path) { check(path, kernel); }};
}

}  // namespace slabio::bench
