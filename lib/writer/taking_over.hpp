#pragma once

#include "comm/communicator.hpp"
#include "writer/opening.hpp"

namespace slabio::detail {

/// Collective, once rank 0 has reopened the file, and before the run starts.
///
/// Records do not prove that the values are still there: a backup may have caught the file earlier than its
/// journal, a tool may have changed it, or the file system may have lost a write that it had confirmed. So
/// the ranks compare the values with their checksums. What fails is missing; but in a complete file it was
/// changed on purpose, for all that is known, and only loses its statistics.
void check_values_taken_over(const Communicator& comm, Opening& opening, RootState& root);

}  // namespace slabio::detail
