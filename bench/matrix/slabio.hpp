#pragma once

#include <array>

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

/// Two contenders that should take the same time, for the blocks of this name.
using MakePair = std::function<std::array<Contender, 2>(const std::string& blocks, const Kernel& kernel,
                                                        const Shape& hint)>;

/// Races a pair on regular blocks and one on irregular ones, on tmpfs. The first of each may take 5% longer.
Report race_pairs_in_memory(const std::string& workload, std::string_view difference, const Options& options,
                            const MakePair& make_pair);

}  // namespace slabio::bench
