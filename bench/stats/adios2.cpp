#include <adios2.h>

#include "bench/stats/parts.hpp"

namespace slabio::bench {
namespace {

/// A deferred put of a large block copies nothing, so it is all but only the statistics.
double seconds_in_put(const float* values, std::size_t count, const std::filesystem::path& path,
                      bool statistics) {
    adios2::ADIOS adios(MPI_COMM_SELF);
    adios2::IO io = adios.DeclareIO("write");
    io.SetEngine("BP5");
    io.SetParameter("StatsLevel", statistics ? "1" : "0");
    const auto variable = io.DefineVariable<float>("values", {count}, {0}, {count});
    adios2::Engine engine = io.Open(path.string(), adios2::Mode::Write);
    engine.BeginStep();
    const double seconds = seconds_of([&] { engine.Put(variable, values, adios2::Mode::Deferred); });
    engine.EndStep();
    engine.Close();
    if (statistics) {
        adios2::IO back = adios.DeclareIO("read");
        adios2::Engine reader = back.Open(path.string(), adios2::Mode::ReadRandomAccess);
        if (back.InquireVariable<float>("values").MinMax() != std::pair(0.0F, 101.0F)) {
            throw std::runtime_error("ADIOS2's range is wrong");
        }
        reader.Close();
    }
    std::filesystem::remove_all(path);
    return seconds;
}

}  // namespace

double adios2_statistics_seconds(const float* values, std::size_t count, const std::filesystem::path& path) {
    return seconds_in_put(values, count, path, true) - seconds_in_put(values, count, path, false);
}

}  // namespace slabio::bench
