#pragma once

#include <mpi.h>

#include <slabio/c/layouts.h>
#include <slabio/c/reduce.h>
#include <slabio/c/schema.h>
#include <slabio/c/settings.h>

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C
SLABIO_BEGIN_C

typedef struct slabio_writer slabio_writer;

enum { SLABIO_CREATE, SLABIO_RESUME, SLABIO_CREATE_NEW, SLABIO_APPEND };
enum { SLABIO_FOUND_NEW_FILE, SLABIO_FOUND_PARTIAL, SLABIO_FOUND_COMPLETE };

typedef struct slabio_writer_options {
    int mode;
    const slabio_settings* settings;
    const char* config_file;  ///< read in place of the file that SLABIO_CONFIG names
    const char* fingerprint;  ///< stands for the calculation: a resume with another is refused
} slabio_writer_options;

/// Collective. `options` may be null. The schema and the settings may be freed at once.
slabio_status slabio_writer_open(MPI_Comm comm, const char* path, const slabio_schema* schema,
                                 const slabio_writer_options* options, slabio_writer** writer);

/// Collective. Takes in what the file lacks of the schema, and the attributes that have changed.
slabio_status slabio_writer_define(slabio_writer* writer, const slabio_schema* schema);
// These three are collective, and otherwise like a schema's.
slabio_status slabio_writer_attribute(slabio_writer* writer, const char* owner, const char* name,
                                      slabio_type type, const void* values, size_t count);
slabio_status slabio_writer_text_attribute(slabio_writer* writer, const char* owner, const char* name,
                                           const char* text);
slabio_status slabio_writer_strings_attribute(slabio_writer* writer, const char* owner, const char* name,
                                              const char* const* strings, size_t count);
/// A new schema with all that the file holds, for `slabio_schema_free`.
slabio_status slabio_writer_schema(const slabio_writer* writer, slabio_schema** schema);

/// Collective. The dimension grows by the sum of all ranks' `mine`, and this rank's rows start at `first`.
slabio_status slabio_writer_append(slabio_writer* writer, const char* dimension, size_t mine, size_t* first);
slabio_status slabio_writer_length(const slabio_writer* writer, const char* dimension, size_t* length);

/// Collective. Sets `lacking[i]`, unless that is null, to whether the file lacks a cell of `boxes[i]`.
slabio_status slabio_writer_plan(slabio_writer* writer, const char* variable, const slabio_box* boxes,
                                 size_t count, bool* lacking);

// A null `box` is the whole variable, or all of its current step. Values of another type than the variable's
// are converted if a selection has `convert`, and always in Fortran's order.

/// Only the put of a planned box can communicate.
slabio_status slabio_writer_put(slabio_writer* writer, const char* variable, const slabio_box* box,
                                slabio_type type, const void* values, size_t count);
slabio_status slabio_writer_put_view(slabio_writer* writer, const char* variable,
                                     const slabio_selection* selection, const slabio_view* view);
/// Collective. A null batch is an empty one.
slabio_status slabio_writer_put_all(slabio_writer* writer, const slabio_batch* batch);
/// Collective, but only rank 0's arguments count. Stores strings as whole rows from `*first` on, or with null
/// from the first. If the file lacks their variable, it is defined with these dimensions.
slabio_status slabio_writer_put_strings(slabio_writer* writer, const char* variable,
                                        const char* const* dimensions, size_t dimension_count,
                                        const char* const* strings, size_t count, const size_t* first);
/// Collective over `*group`, which has some of the writer's ranks, or with null over all of them. Combines
/// their views, and stores the result.
slabio_status slabio_writer_put_reduced(slabio_writer* writer, const char* variable, const slabio_box* box,
                                        const slabio_view* view, const slabio_operation* op,
                                        const MPI_Comm* group);

slabio_status slabio_writer_get(slabio_writer* writer, const char* variable, const slabio_box* box,
                                slabio_type type, void* values, size_t count);
slabio_status slabio_writer_get_view(slabio_writer* writer, const char* variable,
                                     const slabio_selection* selection, const slabio_view* view);

/// Room in the writer's buffer for the values of some cells.
typedef struct slabio_span slabio_span;

/// `values` gets the room's address, and `count`, unless it is null, its number of elements.
slabio_status slabio_writer_span(slabio_writer* writer, const char* variable,
                                 const slabio_selection* selection, slabio_span** span, void** values,
                                 size_t* count);
/// Frees the span too, unless it fails.
slabio_status slabio_writer_put_span(slabio_writer* writer, slabio_span* span);
/// Stores nothing.
void slabio_span_free(slabio_span* span);

/// Collective. `step` may be null.
slabio_status slabio_writer_next_step(slabio_writer* writer, size_t* step);
/// Collective. It does not wait for the disk.
slabio_status slabio_writer_end_step(slabio_writer* writer);
/// Collective.
slabio_status slabio_writer_rewind_to_step(slabio_writer* writer, size_t step);
/// Collective.
slabio_status slabio_writer_checkpoint(slabio_writer* writer);
/// Not collective: on return this rank's puts survive a crash.
slabio_status slabio_writer_save(slabio_writer* writer);
/// Takes in what other ranks have sent, for a rank that waits for them by other means.
slabio_status slabio_writer_progress(slabio_writer* writer);

slabio_status slabio_writer_steps(const slabio_writer* writer, size_t* steps);
slabio_status slabio_writer_found(const slabio_writer* writer, int* found);
/// The cells of `box`, or with null of all steps, that are not written: a list for `slabio_free`.
slabio_status slabio_writer_missing(const slabio_writer* writer, const char* variable, const slabio_box* box,
                                    slabio_box** list, size_t* count);
/// With no dimensions if the variable is stored contiguously.
slabio_status slabio_writer_chunks(const slabio_writer* writer, const char* variable, slabio_shape* chunks);

/// Cells that two ranks wrote with no collective call in between.
typedef struct slabio_overlap {
    const char* variable;
    slabio_box box;
    int rank;
    int other_rank;
    bool same_values;
} slabio_overlap;

typedef struct slabio_close_report {
    bool complete;
    size_t overlap_count;
    size_t listed;             ///< up to 100
    slabio_overlap* overlaps;  ///< for `slabio_free`
} slabio_close_report;

/// Collective. Frees the writer, even if it fails. `report` may be null.
slabio_status slabio_writer_close(slabio_writer* writer, slabio_close_report* report);

SLABIO_END_C
// NOLINTEND(modernize-*,readability-identifier-naming)
