#pragma once

#include <functional>
#include <optional>

#include <slabio/query.hpp>

#include "reader/source.hpp"

namespace slabio::detail {

// None of these communicates. None reads any data, but for one step of a series.

/// The cells that a query is about, as they are seen. Throws unless the variable has that step and box.
Box scope_of(const TypedView& typed, std::optional<std::size_t> step, const std::optional<Box>& box = {});

/// Visits the blocks that have cells in `scope`: their stored cells, and their statistics as they are seen.
void for_each_block_in(Source& source, const TypedView& typed, const Box& scope,
                       const std::function<void(const Region&, const Statistics&)>& visit);
/// The same, with the records of a put's fragments joined again: it gives the box around them, and how many
/// cells count.
void for_each_put_in(Source& source, const TypedView& typed, const Box& scope,
                     const std::function<void(const Box&, std::size_t, const Statistics&)>& visit);

Statistics step_statistics(Source& source, const TypedView& typed, std::size_t step);

}  // namespace slabio::detail
