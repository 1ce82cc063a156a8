#include "bench/bp5.hpp"

#include <algorithm>

#include "support/posix_file.hpp"

namespace slabio::bench {
namespace {

/// ADIOS2 does not sync. Each rank starts with another file, so that they do not queue at one.
void sync_files_in(const std::filesystem::path& folder) {
    std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(folder), {});
    std::ranges::sort(files);
    for (std::size_t i = 0; i < files.size(); ++i) {
        const auto& file = files[(i + static_cast<std::size_t>(world_rank())) % files.size()];
        detail::PosixFile(file, detail::PosixFile::Access::write).sync();
    }
}

void write_bp5(const std::filesystem::path& path, Tuning tuning, const adios2::Params& more,
               const Bp5Work& work) {
    adios2::ADIOS adios(MPI_COMM_WORLD);
    adios2::IO io = adios.DeclareIO("write");
    io.SetEngine("BP5");
    io.SetParameter("StatsLevel", "1");
    if (tuning == Tuning::best) {
        // A file for each rank, written from the program's memory.
        io.SetParameters({{"AggregationType", "EveryoneWrites"},
                          {"NumAggregators", std::to_string(world_size())},
                          {"MinDeferredSize", "1"}});
    }
    for (const auto& [key, value] : more) {
        io.SetParameter(key, value);
    }
    adios2::Engine engine = io.Open(path.string(), adios2::Mode::Write);
    work(io, engine);
    engine.Close();
    MPI_Barrier(MPI_COMM_WORLD);
    sync_files_in(path);
}

void read_bp5(const std::filesystem::path& path, const Bp5Work& work) {
    adios2::ADIOS adios(MPI_COMM_WORLD);
    adios2::IO io = adios.DeclareIO("read");
    adios2::Engine engine = io.Open(path.string(), adios2::Mode::ReadRandomAccess);
    work(io, engine);
    engine.Close();
}

}  // namespace

Contender bp5_contender(const std::string& name, Tuning tuning, const Bp5Work& write, const Bp5Work& check,
                        const adios2::Params& more) {
    return {name, ".bp", [tuning, more, write](auto& path) { write_bp5(path, tuning, more, write); },
            [check](auto& path) { read_bp5(path, check); }};
}

}  // namespace slabio::bench
