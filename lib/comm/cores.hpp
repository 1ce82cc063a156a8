#pragma once

#include <cstddef>

#include "comm/communicator.hpp"

namespace slabio::detail {

/// Collective. The threads that this rank may use: OMP_NUM_THREADS, or else its share of the cores that the
/// node's ranks may run on.
std::size_t share_of_cores(const Communicator& comm);

}  // namespace slabio::detail
