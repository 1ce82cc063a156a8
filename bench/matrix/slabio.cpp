#include "bench/matrix/slabio.hpp"

#include <fmt/format.h>

namespace slabio::bench {

KernelFile::KernelFile(const Kernel& kernel, const Shape& hint) : kernel_(kernel) {
    const auto n = schema_.dimension("n", kernel.size());
    variable_ = schema_.variable<Value>(kernel_name, {n, n}, {.block = hint, .triangle = Triangle::lower});
    for (const auto& block : kernel.blocks()) {
        boxes_.push_back(block.box);
    }
}

Writer KernelFile::open(const std::filesystem::path& path, const WriterOptions& options) const {
    return {MPI_COMM_WORLD, path, schema_, options};
}

std::vector<Box> KernelFile::plan(Writer& writer) const {
    return writer.plan(variable_, boxes_);
}

void KernelFile::put_all_blocks(Writer& writer) const {
    auto block = kernel_.blocks().begin();
    for (const Box& box : plan(writer)) {
        writer.put(variable_, box, (block++)->values);
    }
}

Contender slabio_writer(const std::string& name, const std::string& extension, const Kernel& kernel,
                        const Shape& hint, const Settings& settings) {
    const auto write = [file = KernelFile(kernel, hint), settings](const std::filesystem::path& path) {
        Writer writer = file.open(path, {.settings = settings});
        file.put_all_blocks(writer);
        writer.close();
    };
    return {name, extension, write, [&kernel](auto& path) { check_with_netcdf(path, kernel); }};
}

Report race_pairs_in_memory(const std::string& workload, std::string_view difference, const Options& options,
                            const MakePair& make_pair) {
    const Kernel regular(options.size, {96});
    const Kernel irregular(options.size, irregular_groups);
    std::vector<Contender> contenders;
    std::vector<Goal> goals;
    for (const auto& pair :
         {make_pair("regular", regular, {96, 96}), make_pair("irregular", irregular, {})}) {
        contenders.insert(contenders.end(), pair.begin(), pair.end());
        goals.push_back({pair[0].name, pair[1].name, 1.05, true});
    }
    Options in_memory = options;
    in_memory.directory = options.tmpfs;
    return {workload,
            fmt::format("the lower triangle of {0} × {0} complex64 to {1} {2}, on {3} ranks, medians of {4}",
                        options.size, options.tmpfs.string(), difference, world_size(), options.repeats),
            race(contenders, options.size * options.size * sizeof(Value), in_memory), goals};
}

}  // namespace slabio::bench
