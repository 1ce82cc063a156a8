#pragma once

#include <mpi.h>

#include <slabio/operation.hpp>

namespace slabio::detail {

/// A built-in operation on a type, in MPI's words.
struct MpiOperation {
    MPI_Op op;
    MPI_Datatype datatype;
};

/// Throws unless the type has that operation.
MpiOperation mpi_operation(Builtin builtin, Type type);

}  // namespace slabio::detail
