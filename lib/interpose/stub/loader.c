#include "interpose/stub/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "interpose/stub/first_rank.h"

// NOLINTBEGIN(clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling): glibc has no _s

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

// Python loads its libraries out of the sight of others, so that only the caller leads to them.
void* stock_function(const char* name, const void* caller) {
    void* const next = dlsym(RTLD_NEXT, name);
    return next != NULL ? next : symbol_in(library_at(caller), name);
}

/// Of each library that the module is built on, the program must have the very same, or none. It must have
/// MPI. Gives null otherwise, and then `why` says so.
static void* load_module(const char* stock_library, char* why, size_t room) {
    static const char* const needs[][2] = {SLABIO_SONAMES_AND_SYMBOLS};
    for (size_t i = 0; i < sizeof needs / sizeof *needs; ++i) {
        const void* programs = symbol_in(stock_library, needs[i][1]);
        programs = programs == NULL && i > 0 ? dlsym(RTLD_DEFAULT, needs[i][1]) : programs;
        if (programs != NULL ? programs != symbol_in(needs[i][0], needs[i][1]) : i == 0) {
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
    }
    return module;
}

// NOLINTEND(clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling)

void* module_symbol(const char* name, const void* stock, const char* library_title, bool speaks) {
    static bool has_spoken;
    char why[2 * PATH_MAX] = "";
    void* const module = load_module(library_at(stock), why, sizeof why);
    if (module == NULL && speaks && !has_spoken && is_first_rank()) {
        has_spoken = true;
        (void)fprintf(stderr,
                      "slabio: all files go to stock %s: %s; build slabio on the program's libraries\n",
                      library_title, why);
    }
    return module != NULL ? dlsym(module, name) : NULL;
}
