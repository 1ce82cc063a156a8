// PnetCDF's entry points. Each offers its call to the module, and else makes it on the stock library.
#include "interpose/stub/pnetcdf.h"

#include <stddef.h>
#include <stdio.h>

#include "interpose/stub/loader.h"

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier,readability-non-const-parameter)

static const struct slabio_pnetcdf_hooks* hooks;  ///< null until a file is opened that the module may have

static int refuse_without_library(const char* name) {
    (void)fprintf(stderr,
                  "slabio: %s was called, but no PnetCDF library has it; link that after slabio_run\n", name);
    return -214;  // NC_ENOTSUPPORT
}

#define ENTRY_AFTER(preparation, name, parameters, arguments, offer)                                \
    int ncmpi_##name parameters {                                                                   \
        static int(*stock) parameters;                                                              \
        if (stock == NULL) {                                                                        \
            stock = (int(*) parameters)stock_function("ncmpi_" #name, __builtin_return_address(0)); \
        }                                                                                           \
        if (stock == NULL) {                                                                        \
            return refuse_without_library("ncmpi_" #name);                                          \
        }                                                                                           \
        preparation;                                                                                \
        if (hooks == NULL) {                                                                        \
            return stock arguments;                                                                 \
        }                                                                                           \
        int status = hooks->offer;                                                                  \
        if (status == slabio_for_stock) {                                                           \
            status = stock arguments;                                                               \
            hooks->after_stock();                                                                   \
        }                                                                                           \
        return status;                                                                              \
    }
#define ENTRY(...) ENTRY_AFTER(, __VA_ARGS__)

#define OPEN(name, creates)                                                                             \
    ENTRY_AFTER(                                                                                        \
        hooks = hooks != NULL ? hooks : module_symbol("slabio_pnetcdf", (void*)stock, "PnetCDF", true), \
        name, (slabio_handle comm, const char* path, int mode, slabio_handle info, int* ncid),          \
        (comm, path, mode, info, ncid), open(creates, comm, path, mode, info, ncid))
OPEN(create, true)
OPEN(open, false)

#define CALL(name, parameters, arguments) ENTRY(name, parameters, arguments, name arguments)
SLABIO_PNETCDF_CALLS(CALL)

#define PUT_ATTRIBUTE(name)                                                                                \
    ENTRY(name, (int ncid, int varid, const char* key, int type, slabio_offset count, const void* values), \
          (ncid, varid, key, type, count, values), set_attribute(ncid))
#define PUT_NUMBERS(name, type) PUT_ATTRIBUTE(put_att_##name)
PUT_ATTRIBUTE(put_att)
SLABIO_PNETCDF_NUMBERS(PUT_NUMBERS)
ENTRY(put_att_text, (int ncid, int varid, const char* key, slabio_offset count, const char* text),
      (ncid, varid, key, count, text), set_attribute(ncid))
ENTRY(copy_att, (int from, int from_varid, const char* key, int ncid, int varid),
      (from, from_varid, key, ncid, varid), set_attribute(ncid))

#define BY_FILETYPE(name, is_collective)                                                   \
    ENTRY(name,                                                                            \
          (int ncid, int varid, slabio_handle filetype, void* buffer, slabio_offset items, \
           slabio_handle type),                                                            \
          (ncid, varid, filetype, buffer, items, type), transfer_by_filetype(ncid, is_collective))
BY_FILETYPE(put_vard, false)
BY_FILETYPE(get_vard, false)
BY_FILETYPE(put_vard_all, true)
BY_FILETYPE(get_vard_all, true)

// The 810 puts and gets: for each type in memory and each form, the 11 kinds of call. A function's parameters
// are those of its form, of its memory and of its timing, and each is a field of `slabio_transfer`.
// clang-format off
#define ONE_var(X)    X(int, varid)
#define ONE_var1(X)   ONE_var(X)   X(const slabio_offset*, start)
#define ONE_vara(X)   ONE_var1(X)  X(const slabio_offset*, count)
#define ONE_vars(X)   ONE_vara(X)  X(const slabio_offset*, stride)
#define ONE_varm(X)   ONE_vars(X)  X(const slabio_offset*, imap)
#define ONE_varn(X)   ONE_var(X)   X(int, number) X(slabio_offset* const*, starts) X(slabio_offset* const*, counts)
#define MANY_var(X)   X(int, number) X(const int*, varids)
#define MANY_var1(X)  MANY_var(X)  X(slabio_offset* const*, starts)
#define MANY_vara(X)  MANY_var1(X) X(slabio_offset* const*, counts)
#define MANY_vars(X)  MANY_vara(X) X(slabio_offset* const*, strides)
#define MANY_varm(X)  MANY_vars(X) X(slabio_offset* const*, imaps)

#define ONE_typed(X)      X(void*, buffer)
#define ONE_flexible(X)   ONE_typed(X) X(slabio_offset, items) X(slabio_handle, datatype)
#define MANY_typed(X)     X(void* const*, buffers)
#define MANY_flexible(X)  MANY_typed(X) X(const slabio_offset*, item_counts) X(const void*, datatypes)

#define TIMING_blocking(X)
#define TIMING_nonblocking(X)  X(int*, request)
#define TIMING_buffered(X)     X(int*, request)
// clang-format on

#define PARAMETER(type, name) , type name
#define ARGUMENT(type, name) , name
#define FIELD(type, name) , .name = name
#define ALL(X, amount, form, memory, timing) amount##_##form(X) amount##_##memory(X) TIMING_##timing(X)
#define TRANSFER(name, hook, amount, puts, is_collective, timing, form, memory, element)            \
    ENTRY(name, (int ncid ALL(PARAMETER, amount, form, memory, timing)),                            \
          (ncid ALL(ARGUMENT, amount, form, memory, timing)),                                       \
          hook(ncid, &(struct slabio_transfer){puts, is_collective, slabio_##timing, slabio_##form, \
                                               element ALL(FIELD, amount, form, memory, timing)}))

#define BLOCKING(prefix, hook, amount, form, suffix, ...)                                             \
    TRANSFER(prefix##put_##form##suffix, hook, amount, true, false, blocking, form, __VA_ARGS__)      \
    TRANSFER(prefix##get_##form##suffix, hook, amount, false, false, blocking, form, __VA_ARGS__)     \
    TRANSFER(prefix##put_##form##suffix##_all, hook, amount, true, true, blocking, form, __VA_ARGS__) \
    TRANSFER(prefix##get_##form##suffix##_all, hook, amount, false, true, blocking, form, __VA_ARGS__)
#define OF_ONE_VARIABLE(form, suffix, ...)                                                     \
    BLOCKING(, transfer, ONE, form, suffix, __VA_ARGS__)                                       \
    TRANSFER(iput_##form##suffix, transfer, ONE, true, false, nonblocking, form, __VA_ARGS__)  \
    TRANSFER(iget_##form##suffix, transfer, ONE, false, false, nonblocking, form, __VA_ARGS__) \
    TRANSFER(bput_##form##suffix, transfer, ONE, true, false, buffered, form, __VA_ARGS__)
#define OF_ANY_VARIABLES(...) OF_ONE_VARIABLE(__VA_ARGS__) BLOCKING(m, transfer_many, MANY, __VA_ARGS__)
#define IN_ALL_FORMS(...)               \
    OF_ANY_VARIABLES(var, __VA_ARGS__)  \
    OF_ANY_VARIABLES(var1, __VA_ARGS__) \
    OF_ANY_VARIABLES(vara, __VA_ARGS__) \
    OF_ANY_VARIABLES(vars, __VA_ARGS__) \
    OF_ANY_VARIABLES(varm, __VA_ARGS__) \
    OF_ONE_VARIABLE(varn, __VA_ARGS__)
#define TYPED(name, type) IN_ALL_FORMS(_##name, typed, slabio_##name)

SLABIO_PNETCDF_ELEMENTS(TYPED)
IN_ALL_FORMS(, flexible, slabio_flexible)

// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier,readability-non-const-parameter)
