// The stub is the library that `slabio run` preloads, or that a program links before NetCDF or PnetCDF. It
// needs only the C library, so it does no harm to any program.
#pragma once

#include <stdbool.h>

/// The function that the program would call without the stub. `caller` is an address in the calling code.
void* stock_function(const char* name, const void* caller);

/// A symbol of the module that holds slabio. It is null if the module cannot work beside the library that has
/// the function `stock`, and then the first such call that `speaks` says why.
void* module_symbol(const char* name, const void* stock, const char* library_title, bool speaks);
