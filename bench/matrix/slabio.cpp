#include "bench/matrix/slabio.hpp"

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

}  // namespace slabio::bench
