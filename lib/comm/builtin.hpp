#pragma once

#include <mpi.h>

#include <slabio/operation.hpp>

#include "support/arithmetic.hpp"

namespace slabio::detail {

/// A built-in operation on a type, in MPI's words.
struct MpiOperation {
    MPI_Op op;
    MPI_Datatype datatype;
    std::size_t most_bytes = gibibyte;  ///< that one call gets right. MPI 3.1 counts in `int`.
};

/// Throws unless the type has that operation.
MpiOperation mpi_operation(Builtin builtin, Type type);

}  // namespace slabio::detail
