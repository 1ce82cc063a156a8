#include <fmt/format.h>
#include <netcdf.h>

#include <cstring>
#include <future>

#include <slabio/slabio.hpp>

#include "bench/overlap/time_loop.hpp"
#include "bench/raw.hpp"
#include "bench/workloads.hpp"
#include "formats/netcdf/netcdf_c.hpp"
#include "geometry/boxes.hpp"
#include "support/arena.hpp"

namespace slabio::bench {
namespace {

using Path = std::filesystem::path;

Box in_step(std::size_t step, const Box& slab) {
    return {detail::with_first(step, slab.start), detail::with_first(1, slab.count)};
}

Contender slabio_loop(const std::string& name, TimeLoop& loop, Background background,
                      const Shape& chunks = {}) {
    const auto write = [name, &loop, background, chunks](const Path& path) {
        Schema schema;
        const auto field = schema.variable<double>(
            TimeLoop::name,
            {schema.unlimited_dimension("time"), schema.dimension("z", loop.shape[0]),
             schema.dimension("y", loop.shape[1]), schema.dimension("x", loop.shape[2])},
            chunks.empty() ? VariableOptions() : VariableOptions{.chunks = chunks});
        Writer writer(MPI_COMM_WORLD, path, schema, {.settings = {.sync = {.background = background}}});
        loop.run(name, [&](std::size_t /*step*/) {
            writer.next_step();
            writer.put(field, loop.slab, loop.values());
        });
        writer.close();
    };
    const auto check = [&loop](const Path& path) {
        int file = 0;
        int variable = 0;
        detail::check_netcdf(nc_open(path.c_str(), NC_NOWRITE, &file));
        detail::check_netcdf(nc_inq_varid(file, TimeLoop::name, &variable));
        loop.check([&](std::size_t step, std::span<double> values) {
            const detail::NetcdfBox<std::size_t> box(in_step(step, loop.slab));
            detail::check_netcdf(
                nc_get_vara(file, variable, box.start.data(), box.count.data(), values.data()));
        });
        detail::check_netcdf(nc_close(file));
    };
    return {name, ".nc", write, check};
}

/// One copy a step into `buffer`, which has been touched. If it `writes`, a thread then writes that past the
/// page cache and syncs it, which is the least that output can cost.
Contender copying_loop(const std::string& name, TimeLoop& loop, std::byte* buffer, bool writes) {
    const std::size_t bytes = loop.values().size_bytes();
    const auto offset_of = [bytes](std::size_t step) {
        return (step * static_cast<std::size_t>(world_size()) + static_cast<std::size_t>(world_rank())) *
               bytes;
    };
    const auto write = [=, &loop](const Path& path) {
        detail::PosixFile cached = create_together(path);
        std::optional<detail::PosixFile> uncached = cached.uncached();
        detail::PosixFile& file = uncached ? *uncached : cached;
        std::future<void> writing;
        loop.run(name, [&](std::size_t step) {
            if (writing.valid()) {
                writing.get();
            }
            std::memcpy(buffer, loop.values().data(), bytes);
            if (writes) {
                writing = std::async(std::launch::async, [&, step] {
                    file.write(offset_of(step), {buffer, bytes});
                    file.sync();
                });
            }
        });
        if (writing.valid()) {
            writing.get();
        }
    };
    const auto check = [=, &loop](const Path& path) {
        if (writes) {
            const detail::PosixFile file(path, detail::PosixFile::Access::read);
            loop.check([&](std::size_t step, std::span<double> values) {
                file.read_or_zeros(offset_of(step), std::as_writable_bytes(values));
            });
        } else if (std::memcmp(buffer, loop.values().data(), bytes) != 0) {
            throw std::runtime_error("the copy differs");
        }
    };
    return {name, ".raw", write, check};
}

}  // namespace

Report run_loop(const Options& options) {
    TimeLoop loop(options);
    const std::size_t bytes = loop.values().size_bytes();
    const detail::SharedBytes buffer = detail::Arena(bytes).take(bytes);
    std::memset(buffer.get(), 0, bytes);
    // With these, a rank's slab ends within a chunk.
    const Shape off_edge(1, std::max<std::size_t>(options.planes * 15 / 16, 1), 64, 64);
    std::vector<Contender> contenders{
        {"no-output", ".raw", [&](auto& /*path*/) { loop.run("no-output", {}); }, [](auto& /*path*/) {}},
        copying_loop("memcpy", loop, buffer.get(), false),
        copying_loop("limit", loop, buffer.get(), true),
#ifdef SLABIO_HAS_ADIOS2
        adios2_loop("adios2-tuned", loop, false),
        adios2_loop("adios2-async", loop, true),
#endif
        slabio_loop("slabio", loop, Background::automatic),
        slabio_loop("slabio-background", loop, Background::on),
        slabio_loop("slabio-background-off-edge", loop, Background::on, off_edge)};
    std::vector<Goal> goals;
    for (const std::string name : {"slabio-background", "slabio-background-off-edge"}) {
        goals.insert(goals.end(), {{name + "-inside", "memcpy-inside", 2, true},
                                   {"adios2-async-inside", name + "-inside", 3, false},
                                   {name, "limit", 1.1, true}});
    }
    std::vector<Result> results =
        race(contenders, TimeLoop::steps * loop.shape.cells() * sizeof(double), options);
    std::ranges::copy(loop.inside_output(), std::back_inserter(results));
    return {
        "loop",
        fmt::format(
            "{} steps of {} doubles a rank, each after {:.0f} ms of computing, on {} ranks, medians of {}",
            TimeLoop::steps, to_string(loop.slab.count), 1000 * loop.computing_seconds(), world_size(),
            options.repeats),
        results, goals};
}

}  // namespace slabio::bench
