#pragma once

#include <mpi.h>

#include <cstddef>

#include "pieces/memory.hpp"

namespace slabio::detail {

/// Where `count` items of an MPI datatype lie, from address 0. Throws unless they are made of `type`.
Memory memory_of(MPI_Datatype datatype, std::size_t count, Type type);

}  // namespace slabio::detail
