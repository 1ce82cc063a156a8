#pragma once

#include <mpi.h>

#include <slabio/c/layouts.h>
#include <slabio/c/schema.h>

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C
SLABIO_BEGIN_C

typedef struct slabio_reader slabio_reader;

/// Collective.
slabio_status slabio_reader_open(MPI_Comm comm, const char* path, slabio_order order, slabio_reader** reader);
/// Never communicates.
void slabio_reader_close(slabio_reader* reader);

/// Collective. Catches up with a running job: from here on the reader knows the steps and cells that have
/// been checkpointed by now. Its schema keeps its handle, but texts that came from that are no longer valid.
slabio_status slabio_reader_refresh(slabio_reader* reader);

/// What the file holds. The schema is the reader's, and goes with it.
slabio_status slabio_reader_schema(const slabio_reader* reader, const slabio_schema** schema);

enum { SLABIO_FORMAT_NETCDF4 = 1, SLABIO_FORMAT_HDF5, SLABIO_FORMAT_CDF5 };
enum { SLABIO_FILE_COMPLETE, SLABIO_FILE_PARTIAL, SLABIO_FILE_OPEN, SLABIO_FILE_FOREIGN };

/// Its texts are the reader's, and are empty where there is nothing to say.
typedef struct slabio_file_info {
    int format;
    int state;
    size_t steps;
    const char* fingerprint;
    const char* problem;     ///< why the file's records cannot be used
    const char* unreadable;  ///< what the file holds beyond its schema, a line for each thing
    const char* damage;      ///< what has made cells missing that may have been written, likewise
} slabio_file_info;

slabio_status slabio_reader_info(const slabio_reader* reader, slabio_file_info* info);

/// The variable's shape when read as `type`. The parts of complex numbers
/// take one more dimension of 2.
slabio_status slabio_reader_shape(const slabio_reader* reader, const char* variable, slabio_type type,
                                  slabio_shape* shape);
/// With no dimensions if the variable is stored contiguously.
slabio_status slabio_reader_chunks(const slabio_reader* reader, const char* variable, slabio_shape* chunks);
/// Such as "shuffle, deflate", or empty. The text is the reader's.
slabio_status slabio_reader_compression(const slabio_reader* reader, const char* variable,
                                        const char** filters);

// A null `box` is the whole variable, in all steps that are not revoked.

slabio_status slabio_reader_get(const slabio_reader* reader, const char* variable, const slabio_box* box,
                                slabio_type type, void* values, size_t count);
slabio_status slabio_reader_get_view(const slabio_reader* reader, const char* variable,
                                     const slabio_selection* selection, const slabio_view* view);
/// Collective. A null batch is an empty one. `step`, unless it is null, is for the pieces that name none.
slabio_status slabio_reader_get_all(const slabio_reader* reader, const slabio_batch* batch,
                                    const size_t* step);

/// All values of a variable of strings, or of one of characters whose fastest dimension is their length: a
/// list for `slabio_free`.
slabio_status slabio_reader_strings(const slabio_reader* reader, const char* variable, const char*** list,
                                    size_t* count);

// These two give lists for `slabio_free`.
slabio_status slabio_reader_written(const slabio_reader* reader, const char* variable, const slabio_box* box,
                                    slabio_box** list, size_t* count);
slabio_status slabio_reader_missing(const slabio_reader* reader, const char* variable, const slabio_box* box,
                                    slabio_box** list, size_t* count);
slabio_status slabio_reader_written_fraction(const slabio_reader* reader, const char* variable,
                                             double* fraction);

enum { SLABIO_FLAW_MISSING, SLABIO_FLAW_CORRUPT, SLABIO_FLAW_UNREADABLE };

typedef struct slabio_flaw {
    int kind;
    const char* variable;
    slabio_box box;
    size_t cells;
    const char* cause;
} slabio_flaw;

typedef struct slabio_verification {
    size_t checked_cells;
    size_t unchecked_cells;
    size_t flaw_count;
    slabio_flaw* flaws;  ///< for `slabio_free`
} slabio_verification;

/// Collective. Compares all that was written with its checksums. Flaws are no failure of the call.
slabio_status slabio_verify(MPI_Comm comm, const char* path, slabio_order order, slabio_verification* result);

SLABIO_END_C
// NOLINTEND(modernize-*,readability-identifier-naming)
