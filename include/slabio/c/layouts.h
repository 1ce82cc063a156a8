#pragma once

#include <mpi.h>

#include <slabio/c/base.h>

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C
SLABIO_BEGIN_C

/// A sequence of elements in the caller's memory. Only gets and reductions write to it. Whatever is made from
/// a view, a batch too, outlives its handle.
typedef struct slabio_view slabio_view;

slabio_status slabio_view_contiguous(slabio_type type, const void* values, size_t count, slabio_view** view);
/// The strides are in bytes, and the last of any number of dimensions varies fastest.
slabio_status slabio_view_strided(slabio_type type, const void* first, int dimensions, const size_t* lengths,
                                  const ptrdiff_t* strides, slabio_view** view);
slabio_status slabio_view_segments(slabio_type type, slabio_view* const* parts, size_t count,
                                   slabio_view** view);
slabio_status slabio_view_datatype(slabio_type type, const void* values, size_t count, MPI_Datatype datatype,
                                   slabio_view** view);
/// Declares that the view lies in CUDA memory, and is made by the work on `stream`, a `cudaStream_t`.
slabio_status slabio_view_on_device(slabio_view* view, void* stream);
/// Declares that a view's integers stand for true and false. It becomes one of `SLABIO_INT8`, with 1 for any
/// but 0.
slabio_status slabio_view_of_truths(slabio_view* view);
void slabio_view_free(slabio_view* view);

/// For each element in memory, the flat index of its cell.
typedef struct slabio_map slabio_map;

/// An index of one below the order's first, so -1 or 0, leaves its element out.
slabio_status slabio_map_create(slabio_order order, const int64_t* indices, size_t count, slabio_map** map);
slabio_status slabio_map_create_runs(slabio_order order, const int64_t* starts, const size_t* lengths,
                                     size_t count, slabio_map** map);
void slabio_map_free(slabio_map* map);

/// Some cells of a variable: a box, a box with strides, or a map.
typedef struct slabio_selection {
    slabio_box box;
    slabio_shape stride;    ///< with no dimensions, none
    const slabio_map* map;  ///< in place of those two
    bool has_step;          ///< for a map, or a box that leaves out the steps' dimension
    size_t step;
    bool convert;       ///< the memory may have another type than the variable
    bool fill_missing;  ///< a get gives the fill value where nobody has written, and no error
} slabio_selection;

/// Pieces of any variables. It refers to the caller's memory, and counts as the writer or reader that takes
/// it.
typedef struct slabio_batch slabio_batch;

slabio_status slabio_batch_create(slabio_batch** batch);
slabio_status slabio_batch_add(slabio_batch* batch, const char* variable, const slabio_selection* selection,
                               const slabio_view* view);
/// Sets `fill_missing` for all its pieces so far.
slabio_status slabio_batch_fill_missing(slabio_batch* batch, bool fills);
slabio_status slabio_batch_clear(slabio_batch* batch);
void slabio_batch_free(slabio_batch* batch);

SLABIO_END_C
// NOLINTEND(modernize-*,readability-identifier-naming)
