#pragma once

#include <cstddef>

#include "support/bytes.hpp"

namespace slabio::detail {

// HDF5's filter, which stores the first bytes of all elements, then the second ones, and so on. Bytes beyond
// the last whole element stay where they are.

void shuffle(ByteSpan elements, std::size_t element_bytes, std::byte* to);
void unshuffle(ByteSpan planes, std::size_t element_bytes, std::byte* to);

}  // namespace slabio::detail
