#include "support/checksum.hpp"

#include <xxhash.h>

namespace slabio::detail {

std::uint64_t checksum(ByteSpan bytes, std::uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace slabio::detail
