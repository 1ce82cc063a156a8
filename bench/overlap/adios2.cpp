#include "bench/bp5.hpp"
#include "bench/overlap/time_loop.hpp"

namespace slabio::bench {

Contender adios2_loop(const std::string& name, TimeLoop& loop, bool is_asynchronous) {
    const adios2::Box<adios2::Dims> slab{dims_of(loop.slab.start), dims_of(loop.slab.count)};
    const auto write = [name, &loop, slab](adios2::IO& io, adios2::Engine& engine) {
        auto variable =
            io.DefineVariable<double>(TimeLoop::name, dims_of(loop.shape), slab.first, slab.second);
        loop.run(name, [&](std::size_t /*step*/) {
            engine.BeginStep();
            engine.Put(variable, loop.values().data(), adios2::Mode::Deferred);
            engine.EndStep();
        });
    };
    const auto check = [&loop, slab](adios2::IO& io, adios2::Engine& engine) {
        auto variable = io.InquireVariable<double>(TimeLoop::name);
        loop.check([&](std::size_t step, std::span<double> values) {
            variable.SetSelection(slab);
            variable.SetStepSelection({step, 1});
            engine.Get(variable, values.data(), adios2::Mode::Sync);
        });
    };
    return bp5_contender(name, Tuning::best, write, check,
                         {{"AsyncWrite", is_asynchronous ? "true" : "false"}});
}

}  // namespace slabio::bench
