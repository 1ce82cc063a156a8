#pragma once

#include <slabio/c/reader.h>

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C
SLABIO_BEGIN_C

/// The extremes of some real numbers. Where `count` is 0 there are none.
typedef struct slabio_range {
    slabio_number min;
    slabio_number max;
    uint64_t count;  ///< values that are neither NaN nor masked, as the fill value is
    uint64_t nan_count;
} slabio_range;

enum { SLABIO_STATS_EXACT, SLABIO_STATS_BOUNDS, SLABIO_STATS_PARTIAL, SLABIO_STATS_ABSENT };

typedef struct slabio_statistics {
    int quality;
    const char* reason;  ///< why they are not exact; the text is the reader's
    slabio_range real;
    slabio_range imag;
} slabio_statistics;

typedef struct slabio_block_statistics {
    slabio_box box;
    size_t cells;
    slabio_statistics stats;
} slabio_block_statistics;

// These two read no data. A null `step` is all of them.

slabio_status slabio_reader_stats(const slabio_reader* reader, const char* variable, const size_t* step,
                                  slabio_statistics* stats);
/// A list for `slabio_free`.
slabio_status slabio_reader_block_stats(const slabio_reader* reader, const char* variable, const size_t* step,
                                        slabio_block_statistics** list, size_t* count);

enum { SLABIO_PART_EITHER, SLABIO_PART_REAL, SLABIO_PART_IMAG, SLABIO_PART_MAGNITUDE };

/// Values with `above` < value < `below`, and NaNs if asked.
typedef struct slabio_value_range {
    slabio_number above;
    slabio_number below;
    bool nan;
    int part;
    const size_t* step;  ///< This and the next two narrow the search, unless they are null.
    const slabio_box* box;
    const size_t* limit;
} slabio_value_range;

typedef struct slabio_match {
    size_t cell[SLABIO_MAX_DIMENSIONS];
    slabio_number real;
    slabio_number imag;
} slabio_match;

typedef struct slabio_find_result {
    int dimensions;  ///< of a match's cell
    size_t count;
    slabio_match* matches;  ///< in the file's order; for `slabio_free`
    bool has_more;          ///< beyond the limit
    size_t blocks;
    size_t blocks_read;
    size_t cells_read;
} slabio_find_result;

/// Reads only the blocks whose statistics allow a match, and those that have none.
slabio_status slabio_reader_find(const slabio_reader* reader, const char* variable,
                                 const slabio_value_range* range, slabio_find_result* result);

SLABIO_END_C
// NOLINTEND(modernize-*,readability-identifier-naming)
