#include <fmt/format.h>
#include <netcdf.h>
#include <netcdf_par.h>

#include <algorithm>

#include <slabio/slabio.hpp>

#include "bench/machine.hpp"
#include "bench/matrix/contenders.hpp"
#include "bench/raw.hpp"
#include "bench/workloads.hpp"
#include "formats/netcdf/netcdf_c.hpp"

namespace slabio::bench {
namespace {

namespace fs = std::filesystem;

/// Memory for a rank's blocks, which every contender reads into.
class Blocks {
public:
    explicit Blocks(const Kernel& kernel) : kernel_(kernel), values_(kernel.values().size()) {}

    [[nodiscard]] std::span<std::byte> bytes() { return std::as_writable_bytes(std::span(values_)); }
    void clear() { std::fill(values_.begin(), values_.end(), Value()); }

    template <class Visit>
    void for_each(Visit visit) {
        std::span<Value> rest = values_;
        for (const Kernel::Block& block : kernel_.blocks()) {
            visit(block.box, rest.first(block.values.size()));
            rest = rest.subspan(block.values.size());
        }
    }

private:
    const Kernel& kernel_;
    std::vector<Value> values_;
};

/// Diagonal blocks are whole squares, so another decomposition reads cells that the triangle's blocks lack.
/// They are stored too.
void store_kernel(const fs::path& path, const Kernel& stored, const Kernel& wanted) {
    Schema schema;
    const auto n = schema.dimension("n", stored.size());
    const auto variable = schema.variable<Value>(kernel_name, {n, n}, {.triangle = Triangle::lower});
    Writer writer(MPI_COMM_WORLD, path, schema);
    for (const Kernel* kernel : {&stored, &wanted}) {
        Batch batch;
        for (const auto& [box, values] : kernel->blocks()) {
            if (kernel == &stored || box.start[0] == box.start[1]) {
                batch.add(variable, box, values);
            }
        }
        writer.put_all(batch);
    }
    writer.close();
}

void read_with_slabio(const fs::path& path, Blocks& blocks, bool together) {
    const Reader reader(MPI_COMM_WORLD, path);
    const auto variable = reader.variable<Value>(kernel_name);
    Batch batch;
    blocks.for_each([&](const Box& box, std::span<Value> values) {
        together ? batch.add(variable, box, values) : reader.get(variable, box, values);
    });
    if (together) {
        reader.get_all(batch);
    }
}

void read_with_netcdf(const fs::path& path, Blocks& blocks, bool parallel) {
    int file = 0;
    int variable = 0;
    detail::check_netcdf(parallel
                             ? nc_open_par(path.c_str(), NC_NOWRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &file)
                             : nc_open(path.c_str(), NC_NOWRITE, &file));
    detail::check_netcdf(nc_inq_varid(file, kernel_name, &variable));
    if (!parallel) {
        constexpr std::size_t cache_bytes = 64 * detail::mebibyte;  // holds a row of chunks
        detail::check_netcdf(nc_set_var_chunk_cache(file, variable, cache_bytes, 4133, 0.75F));
    }
    blocks.for_each([&](const Box& box, std::span<Value> values) {
        const detail::NetcdfBox<std::size_t> slab(box);
        detail::check_netcdf(
            nc_get_vara(file, variable, slab.start.data(), slab.count.data(), values.data()));
    });
    detail::check_netcdf(nc_close(file));
}

}  // namespace

Report run_read(const Options& options) {
    const Kernel regular(options.size, {96});
    const Kernel irregular(options.size, irregular_groups);
    Blocks blocks(irregular);
    using Action = std::function<void(const fs::path&)>;
    const std::vector<std::pair<std::string, Action>> readers{
        {"raw", [&](auto& path) { read_raw(path, blocks.bytes()); }},
        {"slabio-get-all", [&](auto& path) { read_with_slabio(path, blocks, true); }},
        {"slabio-get", [&](auto& path) { read_with_slabio(path, blocks, false); }},
        {"nc-get-vara", [&](auto& path) { read_with_netcdf(path, blocks, true); }},
        {"nc-get-vara-serial-64MiB", [&](auto& path) { read_with_netcdf(path, blocks, false); }}};

    std::vector<Contender> contenders;
    for (const bool cached : {false, true}) {
        for (const auto& [name, action] : readers) {
            // Each kind of file is written once, and linked to where the contender looks for it.
            const auto prepare = [&, cached](const fs::path& path) {
                const fs::path source = path.parent_path() / ("source" + path.extension().string());
                const bool exists = fs::exists(source);
                MPI_Barrier(MPI_COMM_WORLD);
                if (!exists && path.extension() == ".raw") {
                    raw(std::as_bytes(irregular.values())).run(source);
                } else if (!exists) {
                    store_kernel(source, regular, irregular);
                }
                blocks.clear();
                MPI_Barrier(MPI_COMM_WORLD);
                if (world_rank() == 0) {
                    fs::create_hard_link(source, path);
                    set_cached(path, cached);
                }
            };
            contenders.push_back({name + (cached ? "-cached" : ""), name == "raw" ? ".raw" : ".nc", action,
                                  [&](auto&) { blocks.for_each(Kernel::check); }, prepare});
        }
    }
    return {"read",
            fmt::format(
                "the lower triangle of {0} × {0} complex64 in irregular blocks, on {1} ranks, medians of {2}",
                options.size, world_size(), options.repeats),
            race(contenders, options.size * options.size * sizeof(Value) / 2, options),
            {{"slabio-get-all", "raw", 1.3, true},
             {"slabio-get", "raw", 2, true},
             {"nc-get-vara", "slabio-get-all", 2, false},
             {"nc-get-vara-cached", "slabio-get-all-cached", 2, false}}};
}

}  // namespace slabio::bench
