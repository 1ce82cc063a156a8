// What the stub hands to the module of a program's calls of ParallelIO.
#pragma once

// NOLINTBEGIN(modernize-*,readability-identifier-naming,bugprone-macro-parentheses): it is C
#include "interpose/stub/pnetcdf.h"

/// The functions that the module has a say in, each with its parameters and their names.
#define SLABIO_PIO_CALLS(X)                                                                               \
    X(Init_Intracomm, (slabio_handle comm, int tasks, int stride, int base, int rearranger, int* system), \
      (comm, tasks, stride, base, rearranger, system))                                                    \
    X(free_iosystem, (int system), (system))                                                              \
    X(InitDecomp,                                                                                         \
      (int system, int type, int rank, const int* shape, int count, const slabio_offset* map, int* id,    \
       const int* rearranger, const slabio_offset* starts, const slabio_offset* counts),                  \
      (system, type, rank, shape, count, map, id, rearranger, starts, counts))                            \
    X(freedecomp, (int system, int id), (system, id))                                                     \
    X(setframe, (int file, int varid, int frame), (file, varid, frame))                                   \
    X(advanceframe, (int file, int varid), (file, varid))                                                 \
    X(write_darray, (int file, int varid, int id, slabio_offset count, void* values, void* fill),         \
      (file, varid, id, count, values, fill))                                                             \
    X(sync, (int file), (file))                                                                           \
    X(closefile, (int file), (file))

/// The module is not linked with ParallelIO, so it gets the stock library's functions.
struct slabio_pio_functions {
    SLABIO_PIO_CALLS(SLABIO_HOOK)
    int (*iam_iotask)(int system, bool* is_io_task);
    int (*inq_var)(int file, int varid, char* name, int* type, int* rank, int* dimids, int* attributes);
};

/// Gives the functions to call in their place.
typedef const struct slabio_pio_functions* (*slabio_pio_hook)(const struct slabio_pio_functions* stock);
// NOLINTEND(modernize-*,readability-identifier-naming,bugprone-macro-parentheses)
