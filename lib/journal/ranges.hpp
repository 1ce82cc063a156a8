#pragma once

#include <array>

#include <slabio/schema.hpp>
#include <slabio/statistics.hpp>

#include "stats/tally.hpp"
#include "support/bytes.hpp"

namespace slabio::detail {

/// The ranges of the real and imaginary parts; a real type uses only the first.
using Ranges = std::array<Range, 2>;

/// Adds `other` to `range`. The order of merging never shows.
void merge(Range& range, const Range& other);
void merge(Ranges& ranges, const Ranges& other);

/// What a scan of the variable looks at, and what it leaves out. `own_fill` is as for `masking_of`.
stats::Numbers numbers_of(const VariableDefinition& variable, ByteSpan own_fill);

Number number_of(stats::Kind kind, stats::Key key);
Ranges ranges_of(stats::Kind kind, const stats::Tallies& tallies);

}  // namespace slabio::detail
