#pragma once

#include "bench/harness.hpp"

namespace slabio::bench {

/// Collective. The lower triangle of a BSE kernel, written block by block from uneven ranks.
Report run_matrix(const Options& options);

}  // namespace slabio::bench
