#pragma once

#include <cstdint>

#include "support/bytes.hpp"

namespace slabio::detail {

/// XXH3, 64 bits.
std::uint64_t checksum(ByteSpan bytes, std::uint64_t seed = 0);

}  // namespace slabio::detail
