#pragma once

#include <mpi.h>

#include <slabio/c/layouts.h>

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C
SLABIO_BEGIN_C

/// The last five are for integers, and complex numbers have only the first two.
typedef int slabio_builtin;
enum {
    SLABIO_SUM,
    SLABIO_PRODUCT,
    SLABIO_MIN,
    SLABIO_MAX,
    SLABIO_LOGICAL_AND,
    SLABIO_LOGICAL_OR,
    SLABIO_BIT_AND,
    SLABIO_BIT_OR,
    SLABIO_BIT_XOR
};

/// Sets each of `count` elements on the right to `left ∘ right`. The strides are in elements.
typedef void (*slabio_combine)(const void* left, ptrdiff_t left_stride, void* right, ptrdiff_t right_stride,
                               size_t count, void* context);

/// Wherever one is taken, null is a sum.
typedef struct slabio_operation {
    slabio_builtin builtin;
    slabio_combine function;  ///< in place of that: associative, and not necessarily commutative
    void* context;
    size_t element_bytes;  ///< for structs, whose views are of `SLABIO_UINT8`; 0 for the view's own elements
} slabio_operation;

/// Collective. A null `output` is the input.
slabio_status slabio_allreduce(MPI_Comm comm, const slabio_view* input, const slabio_view* output,
                               const slabio_operation* op);
/// The same, but only the root gets the result.
slabio_status slabio_reduce(MPI_Comm comm, const slabio_view* input, const slabio_view* output,
                            const slabio_operation* op, int root);
/// Sets each element on the right to `left ∘ right`, on this rank alone.
slabio_status slabio_reduce_local(const slabio_view* left, const slabio_view* right,
                                  const slabio_operation* op);

SLABIO_END_C
// NOLINTEND(modernize-*,readability-identifier-naming)
