// The library that `slabio run` preloads, or that a program links before NetCDF. It needs only the C library,
// so it does no harm to any program. When a file is opened, it loads the module that holds slabio, provided
// that the program has loaded the very libraries that the module was built on.
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "interpose/first_rank.h"
#include "interpose/open_call.h"

// NOLINTBEGIN(clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling): glibc has no _s

typedef int (*open_hook)(const struct slabio_open_call*);

/// The symbol as a loaded library and those that it needs have it, or null.
static void* symbol_in(const char* library, const char* name) {
    void* const handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    void* const symbol = handle != NULL ? dlsym(handle, name) : NULL;
    if (handle != NULL) {
        dlclose(handle);
    }
    return symbol;
}

static const char* library_at(const void* address) {
    Dl_info found;
    return address != NULL && dladdr(address, &found) != 0 ? found.dli_fname : "none";
}

/// Python loads NetCDF out of the sight of other libraries, so that only its caller leads to it.
static void* stock_function(const char* name, const void* caller) {
    void* const next = dlsym(RTLD_NEXT, name);
    return next != NULL ? next : symbol_in(library_at(caller), name);
}

/// Null if it cannot serve this NetCDF library, and then `why` says so.
static open_hook load_module(const char* netcdf, char* why, size_t room) {
    static const char* const needs[][2] = {{SLABIO_MPI_SONAME, "PMPI_Init"},
                                           {SLABIO_HDF5_SONAME, "H5open"},
                                           {SLABIO_NETCDF_SONAME, "nc_enddef"}};
    for (size_t i = 0; i < sizeof needs / sizeof *needs; ++i) {
        const void* const programs = symbol_in(netcdf, needs[i][1]);
        if (programs == NULL || programs != symbol_in(needs[i][0], needs[i][1])) {
            (void)snprintf(why, room, "this slabio is built on %s, where the program has %s", needs[i][0],
                           library_at(programs));
            return NULL;
        }
    }
    const char* const self = library_at((const void*)needs);
    const char* const slash = strrchr(self, '/');
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%.*s%s", slash != NULL ? (int)(slash + 1 - self) : 0, self,
                   SLABIO_MODULE);
    void* const module = dlopen(path, RTLD_NOW);
    if (module == NULL) {
        (void)snprintf(why, room, "%s", dlerror());
        return NULL;
    }
    return (open_hook)dlsym(module, "slabio_interposed_open");
}

// NOLINTEND(clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling)

static int call_stock(const struct slabio_open_call* call) {
    typedef int (*serial)(const char*, int, int*);
    typedef int (*parallel)(const char*, int, intptr_t, intptr_t, int*);
    return call->is_parallel
               ? ((parallel)call->function)(call->path, call->mode, call->comm, call->info, call->ncid)
               : ((serial)call->function)(call->path, call->mode, call->ncid);
}

static int interpose(const char* name, const void* caller, struct slabio_open_call call) {
    static open_hook hook;
    static const void* served;  // a function of the library that the module is for
    static bool has_spoken;
    call.stock = call_stock;
    call.function = stock_function(name, caller);
    if (call.function == NULL) {
        (void)fprintf(stderr,
                      "slabio: %s was called, but no NetCDF library has it; link NetCDF after slabio_run\n",
                      name);
        return -114;  // NC_ENOPAR
    }
    const char* const netcdf = library_at(call.function);
    char why[2 * PATH_MAX] = "";
    if (netcdf != served) {
        const open_hook loaded = load_module(netcdf, why, sizeof why);
        hook = loaded != NULL ? loaded : hook;
        served = loaded != NULL ? netcdf : served;
    }
    if (hook != NULL && netcdf == served) {
        return hook(&call);
    }
    if (call.is_parallel && !has_spoken && is_first_rank()) {
        has_spoken = true;
        (void)fprintf(stderr,
                      "slabio: all files go to stock NetCDF: %s; build slabio on the program's libraries\n",
                      why);
    }
    return call_stock(&call);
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
