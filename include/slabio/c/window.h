#pragma once

#include <mpi.h>

#include <slabio/c/reduce.h>

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C
SLABIO_BEGIN_C

/// The ranks that this one deals with, in ascending order. A window outlives its neighbourhood's handle.
typedef struct slabio_neighbourhood slabio_neighbourhood;

/// One of them, as its neighbourhood gave it.
typedef struct slabio_neighbour {
    uint64_t neighbourhood;  ///< 0 if it stands for none
    size_t index;            ///< from 0
    int rank;                ///< or MPI_PROC_NULL
} slabio_neighbour;

/// Collective. Those in `ranks`, and those that have this rank in theirs.
slabio_status slabio_neighbourhood_create(MPI_Comm comm, const int* ranks, size_t count,
                                          slabio_neighbourhood** neighbourhood);
/// Collective. Those of a Cartesian or graph communicator. Only a Cartesian one has `diagonals`.
slabio_status slabio_neighbourhood_of_topology(MPI_Comm comm, bool diagonals,
                                               slabio_neighbourhood** neighbourhood);
/// A list for `slabio_free`.
slabio_status slabio_neighbourhood_all(const slabio_neighbourhood* neighbourhood, slabio_neighbour** list,
                                       size_t* count);
slabio_status slabio_neighbourhood_of_rank(const slabio_neighbourhood* neighbourhood, int rank,
                                           slabio_neighbour* neighbour);
/// The offsets are in the order of the communicator's dimensions. Beyond an edge, it stands for none.
slabio_status slabio_neighbourhood_towards(const slabio_neighbourhood* neighbourhood, const int* offsets,
                                           size_t count, slabio_neighbour* neighbour);
void slabio_neighbourhood_free(slabio_neighbourhood* neighbourhood);

/// An array on each rank, which its neighbours can put to, get from and accumulate to.
typedef struct slabio_window slabio_window;

/// Collective. In memory of its own, which starts as zeros.
slabio_status slabio_window_allocate(const slabio_neighbourhood* neighbourhood, slabio_order order,
                                     slabio_type type, const slabio_shape* shape, slabio_window** window);
/// Collective. In the caller's memory, which is contiguous and outlives the window.
slabio_status slabio_window_create(const slabio_neighbourhood* neighbourhood, slabio_order order,
                                   const slabio_view* memory, const slabio_shape* shape,
                                   slabio_window** window);
/// This rank's cells.
slabio_status slabio_window_data(const slabio_window* window, void** cells);
slabio_status slabio_window_shape(const slabio_window* window, slabio_neighbour neighbour,
                                  slabio_shape* shape);

// These take effect in the next fence. A null `box` is all of the neighbour's cells.

/// The values are copied, so they are free again on return.
slabio_status slabio_window_put(slabio_window* window, slabio_neighbour neighbour, const slabio_box* box,
                                const slabio_view* view);
slabio_status slabio_window_accumulate(slabio_window* window, slabio_neighbour neighbour,
                                       const slabio_box* box, const slabio_view* view, slabio_builtin op);
/// These two may save that copy: the values stay as they are until that fence has ended.
slabio_status slabio_window_put_deferred(slabio_window* window, slabio_neighbour neighbour,
                                         const slabio_box* box, const slabio_view* view);
slabio_status slabio_window_accumulate_deferred(slabio_window* window, slabio_neighbour neighbour,
                                                const slabio_box* box, const slabio_view* view,
                                                slabio_builtin op);
/// The view's memory lasts until then too, and no other transfer has it.
slabio_status slabio_window_get(slabio_window* window, slabio_neighbour neighbour, const slabio_box* box,
                                const slabio_view* view);

/// With the neighbours, and no other rank.
slabio_status slabio_window_fence(slabio_window* window);
/// Collective. Frees the window, even if it fails.
slabio_status slabio_window_close(slabio_window* window);

SLABIO_END_C
// NOLINTEND(modernize-*,readability-identifier-naming)
