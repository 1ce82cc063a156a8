#include <fmt/format.h>
#include <netcdf.h>

#include <numeric>
#include <thread>

#include <slabio/slabio.hpp>

#include "bench/workloads.hpp"
#include "formats/netcdf/netcdf_c.hpp"

namespace slabio::bench {
namespace {

constexpr std::size_t blocks_a_rank = 100;
constexpr std::size_t block_side = 32;

/// The ranks' blocks lie side by side, so that they must be merged.
Box uneven_block(std::size_t number) {
    return {{number * block_side, static_cast<std::size_t>(world_rank()) * block_side},
            {block_side, block_side}};
}

std::vector<double> uneven_values(std::size_t number) {
    std::vector<double> values(block_side * block_side);
    std::iota(values.begin(), values.end(), 1e4 * static_cast<double>(number + 1) + 1e7 * world_rank());
    return values;
}

void check_uneven(const std::filesystem::path& path) {
    int file = 0;
    int variable = 0;
    detail::check_netcdf(nc_open(path.c_str(), NC_NOWRITE, &file));
    detail::check_netcdf(nc_inq_varid(file, "blocks", &variable));
    std::vector<double> found(block_side * block_side);
    for (std::size_t number = 0; number < blocks_a_rank; ++number) {
        const detail::NetcdfBox<std::size_t> box(uneven_block(number));
        detail::check_netcdf(nc_get_vara(file, variable, box.start.data(), box.count.data(), found.data()));
        if (found != uneven_values(number)) {
            throw std::runtime_error(fmt::format("block {} is wrong", number));
        }
    }
    detail::check_netcdf(nc_close(file));
}

Contender uneven_writer(const std::string& name, const SyncSettings& sync, std::size_t pace) {
    const auto write = [sync, pace](const std::filesystem::path& path) {
        Schema schema;
        const auto blocks = schema.variable<double>(
            "blocks", {schema.dimension("row", blocks_a_rank * block_side),
                       schema.dimension("column", static_cast<std::size_t>(world_size()) * block_side)});
        std::vector<Box> boxes;
        while (boxes.size() < blocks_a_rank) {
            boxes.push_back(uneven_block(boxes.size()));
        }
        Writer writer(MPI_COMM_WORLD, path, schema, {.settings = {.sync = sync}});
        for (const Box& box : writer.plan(blocks, boxes)) {
            const std::size_t number = box.start[0] / block_side;
            std::this_thread::sleep_for(std::chrono::microseconds(
                pace * (world_rank() % 2 == 0 ? number : blocks_a_rank - 1 - number)));
            writer.put(blocks, box, uneven_values(number));
        }
        writer.close();
    };
    return {name, ".nc", write, check_uneven};
}

}  // namespace

Report run_uneven(const Options& options) {
    const std::vector<Contender> contenders{
        uneven_writer("slabio", {}, options.pace),
        uneven_writer("slabio-independent", {.mode = SyncMode::independent}, options.pace),
        uneven_writer("slabio-foreground", {.background = Background::off}, options.pace)};
    return {"uneven",
            fmt::format("{} small planned blocks a rank, which take ever longer on even ranks and ever less "
                        "on odd ones, on {} "
                        "ranks, medians of {}",
                        blocks_a_rank, world_size(), options.repeats),
            race(contenders,
                 blocks_a_rank * block_side * block_side * sizeof(double) *
                     static_cast<std::size_t>(world_size()),
                 options),
            {{"slabio", "slabio-independent", 1.1, true}}};
}

}  // namespace slabio::bench
