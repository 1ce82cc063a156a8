#include <fmt/format.h>

#include "bench/climate/history.hpp"
#include "bench/raw.hpp"
#include "bench/workloads.hpp"

namespace slabio::bench {
namespace {

/// The default settings make a checkpoint in each step. Analysing the maps is timed too.
Contender slabio_history(const std::string& name, const std::string& extension, const History& history,
                         const Settings& settings = {}) {
    const auto write = [&history, settings](const std::filesystem::path& path) {
        Schema schema;
        const Dimension time = schema.unlimited_dimension("time");
        std::vector<std::vector<Dimension>> dimensions;
        std::vector<IndexMap> maps;
        for (const e3sm::Map& map : history.maps()) {
            maps.emplace_back(map.runs);
            std::vector<Dimension>& own = dimensions.emplace_back(1, time);
            for (const std::size_t length : map.shape) {
                own.push_back(schema.dimension(fmt::format("{}_{}", map.name, own.size()), length));
            }
        }
        std::vector<Variable<float>> variables;
        for (const History::Field& field : history.fields()) {
            variables.push_back(schema.variable<float>(field.name, dimensions[field.map]));
        }
        Writer writer(MPI_COMM_WORLD, path, schema, {.settings = settings});
        while (writer.steps() < history.steps()) {
            const std::size_t step = writer.next_step();
            Batch batch;
            for (std::size_t i = 0; i < variables.size(); ++i) {
                const History::Field& field = history.fields()[i];
                batch.add(variables[i], maps[field.map], history.values(field, step));
            }
            writer.put_all(batch);
        }
        writer.close();
    };
    return {name, extension, write, [&history](auto& path) { history.check(path); }};
}

}  // namespace

Report run_climate(const Options& options) {
    const History history(options.maps, options.steps);
    const History longer(options.maps, 10 * options.steps);
    // The peers sync only at the end.
    const Settings tuned{.sync = {.background = Background::on, .min_interval = 1}};
    const std::vector<Contender> contenders{
        raw(std::as_bytes(history.values())),
        raw(std::as_bytes(history.values()), Tuning::best),
        raw_direct(std::as_bytes(history.values())),
        slabio_history("slabio-cdf5", ".cdf5", history),
        slabio_history("slabio-netcdf4", ".nc", history),
        slabio_history("slabio-hdf5", ".h5", history),
        slabio_history("slabio-cdf5-tuned", ".cdf5", history, tuned),
        slabio_history("slabio-netcdf4-tuned", ".nc", history, tuned),
#ifdef SLABIO_HAS_ADIOS2
        adios2_unsorted("adios2", history, Tuning::defaults),
        adios2_unsorted("adios2-tuned", history, Tuning::best),
#endif
#ifdef SLABIO_HAS_PIO
        parallel_io("pio-box", history, Rearranger::box),
        parallel_io("pio-subset", history, Rearranger::subset),
        through_slabio_run("slabio-run-pio-box", parallel_io("", history, Rearranger::box)),
        through_slabio_run("slabio-run-pio-subset", parallel_io("", history, Rearranger::subset)),
#endif
        pnetcdf_varn("pnetcdf-varn", history),
        pnetcdf_varn("pnetcdf-tuned", history, every_rank_aggregates()),
        through_slabio_run("slabio-run-varn", pnetcdf_varn("", history)),
        tenfold(raw(std::as_bytes(longer.values()), Tuning::best)),
        tenfold(raw_direct(std::as_bytes(longer.values()))),
        tenfold(slabio_history("slabio-cdf5", ".cdf5", longer)),
        tenfold(slabio_history("slabio-netcdf4", ".nc", longer))};
    std::vector<Goal> goals{{"pnetcdf-tuned", "slabio-run-varn", 3, false},
                            {"pio-box", "slabio-run-pio-box", 2, false},
                            {"pio-subset", "slabio-run-pio-subset", 2, false}};
    for (const std::string name : {"slabio-cdf5", "slabio-netcdf4"}) {
        goals.insert(goals.end(), {{name, fastest_raw, 1.5, true},
                                   {name + "-x10", std::string(fastest_raw) + "-x10", 1.5, true},
                                   {"adios2", name, 1, false},
                                   {"adios2-tuned", name, 1, false},
                                   {"pio-box", name, 1, false},
                                   {"pnetcdf-varn", name, 10, false},
                                   {name + "-x10", name, 12, true}});
    }
    for (const std::string name : {"slabio-cdf5-tuned", "slabio-netcdf4-tuned"}) {
        goals.insert(goals.end(), {{name, fastest_raw, 1.5, true}, {"adios2-tuned", name, 1, false}});
    }
    return {"climate",
            fmt::format("{} steps of {} variables on {}, on {} ranks, medians of {}", options.steps,
                        history.fields().size(),
                        options.maps.empty() ? "made-up maps" : "the maps of " + options.maps, world_size(),
                        options.repeats),
            race(contenders, history.values().size_bytes() * static_cast<std::size_t>(world_size()), options),
            goals};
}

}  // namespace slabio::bench
