#pragma once

#include "journal/record.hpp"
#include "pieces/device_memory.hpp"
#include "pieces/piece.hpp"
#include "support/checksum.hpp"
#include "support/profile.hpp"
#include "support/scratch.hpp"
#include "writer/variable_table.hpp"

namespace slabio::detail {

/// What a writer's scans share.
struct ScanTools {
    Profile& profile;
    RunningChecksum checksum{};
    Scratch room{};
    Gpus gpus{};
};

/// Where a fragment's values go.
struct Destined {
    std::byte* to;         ///< null: they stay where they are
    bool passes_cache;     ///< no core reads them soon
    std::size_t team = 1;  ///< of threads that may scan them
};

/// Copies a fragment, and gives `record` its cells, statistics and checksum. It takes those on the host or on
/// the GPU as the values pass, so that their memory is read only once.
void scan_fragment(const OpenVariable& variable, const Piece& fragment, const Destined& destined,
                   ScanTools& tools, Record& record);

}  // namespace slabio::detail
