#pragma once

#include <slabio/slabio.hpp>

#include "bench/matrix/contenders.hpp"

namespace slabio::bench {

/// The kernel as slabio writes it. All is collective.
class KernelFile {
public:
    KernelFile(const Kernel& kernel, const Shape& hint);

    [[nodiscard]] Writer open(const std::filesystem::path& path, const WriterOptions& options = {}) const;
    /// This rank's blocks that the file lacks.
    std::vector<Box> plan(Writer& writer) const;
    /// Into a new file.
    void put_all_blocks(Writer& writer) const;

private:
    const Kernel& kernel_;
    Schema schema_;
    Variable<Value> variable_;
    std::vector<Box> boxes_;
};

/// With the default settings, statistics, checksums and checkpoints are on.
Contender slabio_writer(const std::string& name, const std::string& extension, const Kernel& kernel,
                        const Shape& hint, const Settings& settings = {});

}  // namespace slabio::bench
