// Kills a process at the TEST_KILL_AT_SYNC-th nc_sync of a parallel file, or at its TEST_KILL_AT_PUT-th put
// of floats.
#include <dlfcn.h>
#include <netcdf.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static void count(int file, const char* setting, long* calls) {
    char path[4096] = "";
    const char* const wanted = getenv(setting);
    if (wanted != NULL && nc_inq_path(file, NULL, path) == NC_NOERR && strstr(path, "_PAR_") != NULL &&
        ++*calls == strtol(wanted, NULL, 10)) {
        (void)raise(SIGKILL);
    }
}

int nc_sync(int ncid) {
    static long calls;
    count(ncid, "TEST_KILL_AT_SYNC", &calls);
    return ((__typeof__(nc_sync)*)dlsym(RTLD_NEXT, "nc_sync"))(ncid);
}

int nc_put_vars_float(int ncid, int varid, const size_t* startp, const size_t* countp,
                      const ptrdiff_t* stridep, const float* op) {
    static long calls;
    count(ncid, "TEST_KILL_AT_PUT", &calls);
    return ((__typeof__(nc_put_vars_float)*)dlsym(RTLD_NEXT, "nc_put_vars_float"))(ncid, varid, startp,
                                                                                   countp, stridep, op);
}

int nc_put_vara_float(int ncid, int varid, const size_t* startp, const size_t* countp, const float* op) {
    return nc_put_vars_float(ncid, varid, startp, countp, NULL, op);
}
