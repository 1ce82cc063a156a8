// conda-forge builds ADIOS2 for MPI without its Blosc2 operator. So this does what the operator does, but for
// the statistics: it has Blosc2 compress a rank's block, and stores the bytes.
#include <blosc2.h>

#include "bench/bp5.hpp"
#include "bench/compress/field.hpp"
#include "support/scratch.hpp"

namespace slabio::bench {
namespace {

using Context = std::unique_ptr<blosc2_context, decltype(&blosc2_free_ctx)>;

void put_packed(adios2::IO& io, adios2::Engine& engine, const WavyField& field, const std::string& codec) {
    blosc2_cparams parameters = BLOSC2_CPARAMS_DEFAULTS;  // with the shuffle
    parameters.compcode = static_cast<std::uint8_t>(blosc2_compname_to_compcode(codec.c_str()));
    parameters.clevel = 1;
    parameters.typesize = sizeof(float);
    const Context context(blosc2_create_cctx(parameters), blosc2_free_ctx);
    const std::size_t bytes = field.values(0).size_bytes();
    const detail::AlignedBytes room = detail::aligned_bytes(bytes + BLOSC2_MAX_OVERHEAD);
    auto variable = io.DefineVariable<std::uint8_t>(WavyField::name, {}, {}, {1});
    for (std::size_t step = 0; step < WavyField::steps; ++step) {
        const int size =
            blosc2_compress_ctx(context.get(), field.values(step).data(), static_cast<int>(bytes), room.get(),
                                static_cast<int>(bytes + BLOSC2_MAX_OVERHEAD));
        if (size <= 0) {
            throw std::runtime_error("Blosc2 has failed");
        }
        engine.BeginStep();
        variable.SetSelection({{}, {static_cast<std::size_t>(size)}});
        engine.Put(variable, reinterpret_cast<const std::uint8_t*>(room.get()));
        engine.EndStep();
    }
}

void check_packed(adios2::IO& io, adios2::Engine& engine, const WavyField& field) {
    const Context context(blosc2_create_dctx(BLOSC2_DPARAMS_DEFAULTS), blosc2_free_ctx);
    auto variable = io.InquireVariable<std::uint8_t>(WavyField::name);
    std::vector<float> values(field.values().size());
    for (std::size_t step = 0; step < WavyField::steps; ++step) {
        variable.SetStepSelection({step, 1});
        variable.SetBlockSelection(static_cast<std::size_t>(world_rank()));
        std::vector<std::uint8_t> packed;
        engine.Get(variable, packed, adios2::Mode::Sync);
        blosc2_decompress_ctx(context.get(), packed.data(), static_cast<int>(packed.size()),
                              &values[step * field.box.cells()],
                              static_cast<int>(field.values(0).size_bytes()));
    }
    field.check(values);
}

}  // namespace

Contender adios2_blosc(const std::string& name, const WavyField& field, const std::string& codec) {
    blosc2_init();
    return bp5_contender(
        name, Tuning::best, [&field, codec](auto& io, auto& engine) { put_packed(io, engine, field, codec); },
        [&field](auto& io, auto& engine) { check_packed(io, engine, field); }, {{"StatsLevel", "0"}});
}

}  // namespace slabio::bench
