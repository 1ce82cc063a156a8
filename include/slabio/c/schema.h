#pragma once

#include <slabio/c/base.h>

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C
SLABIO_BEGIN_C

typedef struct slabio_schema slabio_schema;

/// A writer counts in the order of its schema.
slabio_status slabio_schema_create(slabio_order order, slabio_schema** schema);
void slabio_schema_free(slabio_schema* schema);

slabio_status slabio_schema_dimension(slabio_schema* schema, const char* name, size_t length);
slabio_status slabio_schema_unlimited_dimension(slabio_schema* schema, const char* name);
slabio_status slabio_schema_growing_dimension(slabio_schema* schema, const char* name);
slabio_status slabio_schema_set_steps(slabio_schema* schema, const char* dimension, size_t steps);
slabio_status slabio_schema_group(slabio_schema* schema, const char* name);

typedef int slabio_chunk_rule;
enum {
    SLABIO_CHUNKS_AUTO,
    SLABIO_CHUNKS_CONTIGUOUS,
    SLABIO_CHUNKS_BANDS_SQRT_K,
    SLABIO_CHUNKS_BANDS_MAX_K,
    SLABIO_CHUNKS_MATRIX_OVER_K
};

/// The half of a matrix that has meaning. In either order, lower is where the second index ≤ the first.
typedef int slabio_triangle;
enum { SLABIO_NO_TRIANGLE, SLABIO_LOWER, SLABIO_UPPER };

enum { SLABIO_CODEC_AS_SETTINGS, SLABIO_CODEC_NONE, SLABIO_CODEC_DEFLATE, SLABIO_CODEC_ZSTD };
enum { SLABIO_SHUFFLE_AS_SETTINGS, SLABIO_SHUFFLE_OFF, SLABIO_SHUFFLE_ON };
enum { SLABIO_FILL_AS_SETTINGS, SLABIO_FILL_NONE, SLABIO_FILL_UNWRITTEN, SLABIO_FILL_FIRST };

typedef struct slabio_variable_options {
    slabio_shape block;            ///< the shape in which the program usually writes
    slabio_chunk_rule chunk_rule;  ///< or one of the next two
    size_t chunk_edge;
    slabio_shape chunks;
    slabio_triangle triangle;
    slabio_number fill_value;
    size_t conduction_bands;  ///< This and the next two are for the named chunk rules.
    size_t valence_bands;
    slabio_shape k_grid;
    bool masked;  ///< cells that nobody writes are the fill value, and not missing
    // In place of the settings of these names, where they are not 0.
    int codec;
    size_t level;
    int shuffle;
    slabio_number significant_bits;  ///< here 0 is a value too, and keeps all bits
    int fill;
} slabio_variable_options;

/// `options` may be null. Other calls know the variable by its name.
slabio_status slabio_schema_variable(slabio_schema* schema, const char* name, slabio_type type,
                                     int dimensions, const char* const* dimension_names,
                                     const slabio_variable_options* options);

// An `owner` names a variable or a group. Null or "" is the file.

slabio_status slabio_schema_attribute(slabio_schema* schema, const char* owner, const char* name,
                                      slabio_type type, const void* values, size_t count);
slabio_status slabio_schema_text_attribute(slabio_schema* schema, const char* owner, const char* name,
                                           const char* text);
slabio_status slabio_schema_strings_attribute(slabio_schema* schema, const char* owner, const char* name,
                                              const char* const* strings, size_t count);

/// How an HDF5 file stores an attribute that has been set: as an array even if it is one number or string,
/// and with strings of one length.
slabio_status slabio_schema_attribute_form(slabio_schema* schema, const char* owner, const char* name,
                                           bool is_array, bool has_fixed_length);

typedef struct slabio_dimension_info {
    const char* name;
    size_t length;
    bool unlimited;
    bool growing;
} slabio_dimension_info;

typedef struct slabio_variable_info {
    const char* name;
    slabio_type type;
    slabio_shape shape;
    const char* dimension_names[SLABIO_MAX_DIMENSIONS];
    bool has_steps;
    slabio_triangle triangle;
    bool is_growing;
} slabio_variable_info;

typedef struct slabio_attribute_info {
    const char* name;
    slabio_type type;
    bool is_string_list;
    size_t count;        ///< of numbers, characters or strings
    const void* values;  ///< numbers, text that ends in a null, or a `const char*` for each string
} slabio_attribute_info;

// These give lists for `slabio_free`, in the order of definition. The `find` calls give a list of one.

slabio_status slabio_schema_groups(const slabio_schema* schema, const char*** names, size_t* count);
slabio_status slabio_schema_dimensions(const slabio_schema* schema, slabio_dimension_info** list,
                                       size_t* count);
slabio_status slabio_schema_variables(const slabio_schema* schema, slabio_variable_info** list,
                                      size_t* count);
slabio_status slabio_schema_attributes(const slabio_schema* schema, const char* owner,
                                       slabio_attribute_info** list, size_t* count);
slabio_status slabio_schema_find_variable(const slabio_schema* schema, const char* name,
                                          slabio_variable_info** found);
slabio_status slabio_schema_find_attribute(const slabio_schema* schema, const char* owner, const char* name,
                                           slabio_attribute_info** found);

/// Copies an attribute's `count` numbers into `values`, whose type must hold all of them exactly.
slabio_status slabio_schema_get_attribute(const slabio_schema* schema, const char* owner, const char* name,
                                          slabio_type type, void* values, size_t count);

/// The chunk shape that an array would get, with no dimensions if it would be contiguous. `options` and
/// `reason` may be null; the reason is for `slabio_free`.
slabio_status slabio_choose_chunks(slabio_order order, const slabio_shape* shape, slabio_type type,
                                   const slabio_variable_options* options, bool stepped, bool compressed,
                                   slabio_shape* chunks, const char** reason);

SLABIO_END_C
// NOLINTEND(modernize-*,readability-identifier-naming)
