// What the stub hands to the module of a program's calls of NetCDF.
#pragma once

// NOLINTBEGIN(modernize-*,readability-identifier-naming): it is C
#include <stdbool.h>
#include <stdint.h>

/// A program's call of nc_create or nc_open, or of one of their parallel forms.
struct slabio_open_call {
    const char* path;
    int mode;
    int* ncid;
    bool creates;
    bool is_parallel;
    bool is_fortran;  ///< the handles are Fortran's
    intptr_t comm;    ///< MPI's handles are integers or pointers
    intptr_t info;
    /// Makes the call on the stock library.
    int (*stock)(const struct slabio_open_call* call);
    void* function;  ///< for `stock`
};

// NOLINTEND(modernize-*,readability-identifier-naming)
