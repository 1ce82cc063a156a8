// NetCDF's six functions that open a file. The module takes all other calls from the file's dispatch table.
#include "interpose/stub/netcdf.h"

#include <stdio.h>

#include "interpose/stub/loader.h"

static int call_stock(const struct slabio_open_call* call) {
    typedef int (*serial)(const char*, int, int*);
    typedef int (*parallel)(const char*, int, intptr_t, intptr_t, int*);
    return call->is_parallel
               ? ((parallel)call->function)(call->path, call->mode, call->comm, call->info, call->ncid)
               : ((serial)call->function)(call->path, call->mode, call->ncid);
}

static int interpose(const char* name, const void* caller, struct slabio_open_call call) {
    typedef int (*open_hook)(const struct slabio_open_call*);
    call.stock = call_stock;
    call.function = stock_function(name, caller);
    if (call.function == NULL) {
        (void)fprintf(stderr,
                      "slabio: %s was called, but no NetCDF library has it; link NetCDF after slabio_run\n",
                      name);
        return -114;  // NC_ENOPAR
    }
    static open_hook hook;
    static const void* served;  // the function that the hook was found for
    if (hook == NULL || served != call.function) {
        hook = (open_hook)module_symbol("slabio_netcdf_open", call.function, "NetCDF", call.is_parallel);
        served = call.function;
    }
    return hook != NULL ? hook(&call) : call_stock(&call);
}

#define SERIAL(name, does_create)                                                                \
    int name(const char* path, int mode, int* ncid) {                                            \
        return interpose(#name, __builtin_return_address(0),                                     \
                         (struct slabio_open_call){path, mode, ncid, .creates = (does_create)}); \
    }
#define PARALLEL(name, does_create, from_fortran)                                                         \
    int name(const char* path, int mode, intptr_t comm, intptr_t info, int* ncid) {                       \
        return interpose(#name, __builtin_return_address(0),                                              \
                         (struct slabio_open_call){path, mode, ncid, (does_create), true, (from_fortran), \
                                                   comm, .info = info});                                  \
    }

SERIAL(nc_create, true)
SERIAL(nc_open, false)
PARALLEL(nc_create_par, true, false)
PARALLEL(nc_open_par, false, false)
PARALLEL(nc_create_par_fortran, true, true)
PARALLEL(nc_open_par_fortran, false, true)
