// What the stub hands to the module of a program's calls of PnetCDF.
#pragma once

// NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): it is C
#include <stdbool.h>
#include <stdint.h>

typedef long long slabio_offset;
/// One of MPI's handles, which are integers or pointers. The program's MPI is not known yet.
typedef intptr_t slabio_handle;

/// The types in memory that have functions of their own: each with its name there, and its C type.
#define SLABIO_PNETCDF_NUMBERS(X) \
    X(schar, signed char)         \
    X(uchar, unsigned char)       \
    X(short, short)               \
    X(ushort, unsigned short)     \
    X(int, int)                   \
    X(uint, unsigned)             \
    X(long, long) X(float, float) X(double, double) X(longlong, long long) X(ulonglong, unsigned long long)
#define SLABIO_PNETCDF_ELEMENTS(X) X(text, char) SLABIO_PNETCDF_NUMBERS(X)

#define SLABIO_ENUMERATOR(name, type) slabio_##name,
enum slabio_element { SLABIO_PNETCDF_ELEMENTS(SLABIO_ENUMERATOR) slabio_flexible };
enum slabio_form { slabio_var, slabio_var1, slabio_vara, slabio_vars, slabio_varm, slabio_varn };
enum slabio_timing { slabio_blocking, slabio_nonblocking, slabio_buffered };

/// A put or a get of any kind. What its form does not have is zero.
struct slabio_transfer {
    bool puts;
    bool is_collective;
    enum slabio_timing timing;
    enum slabio_form form;
    enum slabio_element element;
    int varid;
    const slabio_offset* start;
    const slabio_offset* count;
    const slabio_offset* stride;
    const slabio_offset* imap;
    void* buffer;
    slabio_offset items;  ///< of `datatype`, in the flexible functions
    slabio_handle datatype;
    int* request;

    int number;  ///< of the boxes of a `varn`, or of the transfers of an `mput` or `mget`
    slabio_offset* const* starts;
    slabio_offset* const* counts;
    slabio_offset* const* strides;
    slabio_offset* const* imaps;
    const int* varids;
    void* const* buffers;
    const slabio_offset* item_counts;
    const void* datatypes;
};

/// The other functions that the module has a say in: each with its parameters, and their names.
#define SLABIO_PNETCDF_CALLS(X)                                                                           \
    X(close, (int ncid), (ncid))                                                                          \
    X(abort, (int ncid), (ncid))                                                                          \
    X(redef, (int ncid), (ncid))                                                                          \
    X(enddef, (int ncid), (ncid))                                                                         \
    X(_enddef, (int ncid, slabio_offset a, slabio_offset b, slabio_offset c, slabio_offset d),            \
      (ncid, a, b, c, d))                                                                                 \
    X(sync, (int ncid), (ncid))                                                                           \
    X(sync_numrecs, (int ncid), (ncid))                                                                   \
    X(begin_indep_data, (int ncid), (ncid))                                                               \
    X(end_indep_data, (int ncid), (ncid))                                                                 \
    X(def_var, (int ncid, const char* name, int type, int count, const int* dimids, int* varid),          \
      (ncid, name, type, count, dimids, varid))                                                           \
    X(rename_dim, (int ncid, int dimid, const char* name), (ncid, dimid, name))                           \
    X(rename_var, (int ncid, int varid, const char* name), (ncid, varid, name))                           \
    X(rename_att, (int ncid, int varid, const char* name, const char* to), (ncid, varid, name, to))       \
    X(del_att, (int ncid, int varid, const char* name), (ncid, varid, name))                              \
    X(set_fill, (int ncid, int mode, int* old), (ncid, mode, old))                                        \
    X(def_var_fill, (int ncid, int varid, int no_fill, const void* value), (ncid, varid, no_fill, value)) \
    X(inq_var_fill, (int ncid, int varid, int* no_fill, void* value), (ncid, varid, no_fill, value))      \
    X(fill_var_rec, (int ncid, int varid, slabio_offset record), (ncid, varid, record))                   \
    X(wait, (int ncid, int count, int* ids, int* statuses), (ncid, count, ids, statuses))                 \
    X(wait_all, (int ncid, int count, int* ids, int* statuses), (ncid, count, ids, statuses))             \
    X(cancel, (int ncid, int count, int* ids, int* statuses), (ncid, count, ids, statuses))               \
    X(buffer_attach, (int ncid, slabio_offset bytes), (ncid, bytes))                                      \
    X(buffer_detach, (int ncid), (ncid))                                                                  \
    X(inq_buffer_size, (int ncid, slabio_offset* bytes), (ncid, bytes))                                   \
    X(inq_buffer_usage, (int ncid, slabio_offset* bytes), (ncid, bytes))                                  \
    X(inq_nreqs, (int ncid, int* count), (ncid, count))                                                   \
    X(inq_dim, (int ncid, int dimid, char* name, slabio_offset* length), (ncid, dimid, name, length))     \
    X(inq_dimlen, (int ncid, int dimid, slabio_offset* length), (ncid, dimid, length))                    \
    X(inq_path, (int ncid, int* length, char* path), (ncid, length, path))                                \
    X(inq_put_size, (int ncid, slabio_offset* bytes), (ncid, bytes))                                      \
    X(inq_get_size, (int ncid, slabio_offset* bytes), (ncid, bytes))                                      \
    X(inq_header_extent, (int ncid, slabio_offset* bytes), (ncid, bytes))                                 \
    X(inq_varoffset, (int ncid, int varid, slabio_offset* offset), (ncid, varid, offset))                 \
    X(inq, (int ncid, int* dims, int* vars, int* count, int* unlimited),                                  \
      (ncid, dims, vars, count, unlimited))                                                               \
    X(inq_num_rec_vars, (int ncid, int* count), (ncid, count))                                            \
    X(inq_num_fix_vars, (int ncid, int* count), (ncid, count))                                            \
    X(inq_natts, (int ncid, int* count), (ncid, count))                                                   \
    X(inq_varnatts, (int ncid, int varid, int* count), (ncid, varid, count))                              \
    X(inq_var, (int ncid, int varid, char* name, int* type, int* rank, int* dimids, int* count),          \
      (ncid, varid, name, type, rank, dimids, count))                                                     \
    X(inq_attid, (int ncid, int varid, const char* name, int* number), (ncid, varid, name, number))       \
    X(inq_attname, (int ncid, int varid, int number, char* name), (ncid, varid, number, name))

/// In place of a status: the stub is to make the call on the stock library, and then to call `after_stock`.
enum { slabio_for_stock = INT32_MAX };

#define SLABIO_HOOK(name, parameters, arguments) int(*name) parameters;  // NOLINT(bugprone-macro-parentheses)
struct slabio_pnetcdf_hooks {
    int (*open)(bool creates, slabio_handle comm, const char* path, int mode, slabio_handle info, int* ncid);
    int (*transfer)(int ncid, const struct slabio_transfer* transfer);
    int (*transfer_many)(int ncid, const struct slabio_transfer* transfers);
    int (*transfer_by_filetype)(int ncid, bool is_collective);
    int (*set_attribute)(int ncid);
    void (*after_stock)(void);
    SLABIO_PNETCDF_CALLS(SLABIO_HOOK)
};
// NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size)
