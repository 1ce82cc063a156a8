#pragma once

// Programs that know nothing of slabio's records take a cell that holds the fill value for one that nobody
// has written.

#include <optional>
#include <vector>

#include <slabio/schema.hpp>

#include "support/bytes.hpp"

namespace slabio::detail {

/// The value that marks a variable's unwritten cells, as one real number. Text has none, since it is padded
/// with its fill value, and neither have bytes without a `_FillValue`, since any byte may be data.
/// `own_fill` is the fill value that the format keeps outside the attributes; empty if there is none.
std::optional<Bytes> unwritten_mark_of(const VariableDefinition& variable, ByteSpan own_fill);

/// The cells of `box` whose `values`, in C order, are not the `mark`. A complex cell is left out if either
/// part is.
std::vector<Box> cells_without(ByteSpan mark, const Box& box, ByteSpan values);

}  // namespace slabio::detail
