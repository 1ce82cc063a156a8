#pragma once

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define SLABIO_BEGIN_C extern "C" {
#define SLABIO_END_C }
#else
#define SLABIO_BEGIN_C
#define SLABIO_END_C
#endif

SLABIO_BEGIN_C

// A handle, such as a `slabio_writer*`, points to nothing that a program can look at. To use one that is null
// or was freed is an error, and to free it does nothing. A struct of zeros asks for the defaults.

/// `SLABIO_OK`, or the number of a `slabio::ErrorCode`.
typedef int slabio_status;
enum {
    SLABIO_OK,
    SLABIO_ERROR_INVALID_ARGUMENT,
    SLABIO_ERROR_SCHEMA_MISMATCH,
    SLABIO_ERROR_SETTINGS,
    SLABIO_ERROR_IO,
    SLABIO_ERROR_BAD_FILE,
    SLABIO_ERROR_UNSUPPORTED,
    SLABIO_ERROR_NOT_FOUND,
    SLABIO_ERROR_EXISTS,
    SLABIO_ERROR_LOCKED,
    SLABIO_ERROR_MISSING_DATA,
    SLABIO_ERROR_USAGE,
    SLABIO_ERROR_RANK_LEFT,
    SLABIO_ERROR_OUT_OF_MEMORY,
    SLABIO_ERROR_INTERNAL,
    SLABIO_ERROR_DEVICE
};

/// The message of this thread's last failure, until its next; empty before the first.
const char* slabio_last_error(void);

/// Frees a list or a text that slabio gave, with all that it points to. An empty list is null.
void slabio_free(const void* list);

/// How the caller counts, in arguments, results and messages. The file is the same either way.
typedef int slabio_order;
enum {
    SLABIO_ORDER_C,       ///< indices and steps from 0; the last dimension varies fastest
    SLABIO_ORDER_FORTRAN  ///< from 1; the first does
};

typedef int slabio_type;
enum {
    SLABIO_INT8,
    SLABIO_UINT8,
    SLABIO_INT16,
    SLABIO_UINT16,
    SLABIO_INT32,
    SLABIO_UINT32,
    SLABIO_INT64,
    SLABIO_UINT64,
    SLABIO_FLOAT32,
    SLABIO_FLOAT64,
    SLABIO_COMPLEX64,
    SLABIO_COMPLEX128,
    SLABIO_CHAR
};

#define SLABIO_MAX_DIMENSIONS 8

typedef struct slabio_shape {
    int dimensions;
    size_t length[SLABIO_MAX_DIMENSIONS];
} slabio_shape;

/// `count` cells from `start` on, in each dimension. With no dimensions, a scalar's one cell.
typedef struct slabio_box {
    int dimensions;
    size_t start[SLABIO_MAX_DIMENSIONS];
    size_t count[SLABIO_MAX_DIMENSIONS];
} slabio_box;

enum { SLABIO_NO_NUMBER, SLABIO_REAL, SLABIO_SIGNED, SLABIO_UNSIGNED };

/// One value of any real type, kept exactly, or none.
typedef struct slabio_number {
    int kind;
    double real;      ///< In results it is set for integers too, as near as it can be, and is NaN for none.
    int64_t integer;  ///< For `SLABIO_UNSIGNED`, cast it.
} slabio_number;

SLABIO_END_C
// NOLINTEND(modernize-*,readability-identifier-naming)
