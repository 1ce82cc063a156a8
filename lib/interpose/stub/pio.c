// The entry points of ParallelIO that lead to a distributed array's write.
#include "interpose/stub/pio.h"

#include <stddef.h>

#include "interpose/stub/loader.h"

// NOLINTBEGIN(bugprone-macro-parentheses,readability-identifier-naming)

static const struct slabio_pio_functions* functions_for(const void* caller) {
    static struct slabio_pio_functions stock;
    static const struct slabio_pio_functions* chosen;
    if (chosen == NULL) {
#define FIND(name, ...) stock.name = stock_function("PIOc_" #name, caller);
        SLABIO_PIO_CALLS(FIND)
        FIND(iam_iotask, )
        FIND(inq_var, )
        // Only NCAR's library has this one. The module does not know when its forks write what they hold.
        const slabio_pio_hook hook =
            stock_function("PIOc_InitDecomp_ReadOnly", caller) != NULL
                ? (slabio_pio_hook)module_symbol("slabio_pio", (void*)stock.sync, "PnetCDF", true)
                : NULL;
        chosen = hook != NULL ? hook(&stock) : &stock;
    }
    return chosen;
}

#define PIO_ENTRY(name, parameters, arguments)                             \
    int PIOc_##name parameters {                                           \
        return functions_for(__builtin_return_address(0))->name arguments; \
    }
SLABIO_PIO_CALLS(PIO_ENTRY)

// NOLINTEND(bugprone-macro-parentheses,readability-identifier-naming)
