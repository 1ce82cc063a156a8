#pragma once

#include <functional>

#include <slabio/query.hpp>

#include "reader/source.hpp"

namespace slabio::detail {

/// Reads the blocks that can match, and visits the matches in C order. The result lists none.
/// Never communicates.
FindResult search(Source& source, const TypedView& typed, const ValueRange& range,
                  const std::function<void(const Match&)>& visit);

}  // namespace slabio::detail
