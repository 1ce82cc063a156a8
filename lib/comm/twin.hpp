#pragma once

#include "comm/communicator.hpp"

namespace slabio::detail {

/// A duplicate of `comm` that lasts as long as that does, for calls that have no object to keep one in.
/// The first call for a communicator is collective.
const Communicator& twin_of(MPI_Comm comm);

}  // namespace slabio::detail
