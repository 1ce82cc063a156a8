#include "support/checksum.hpp"

#include <xxhash.h>

namespace slabio::detail {

std::uint64_t checksum(ByteSpan bytes, std::uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

RunningChecksum::RunningChecksum() : state_(XXH3_createState(), XXH3_freeState) {
    reset();
}

void RunningChecksum::reset() {
    if (XXH3_64bits_reset(static_cast<XXH3_state_t*>(state_.get())) != XXH_OK) {
        throw std::bad_alloc();
    }
}

void RunningChecksum::add(ByteSpan bytes) {
    XXH3_64bits_update(static_cast<XXH3_state_t*>(state_.get()), bytes.data(), bytes.size());
}

std::uint64_t RunningChecksum::value() const {
    return XXH3_64bits_digest(static_cast<const XXH3_state_t*>(state_.get()));
}

}  // namespace slabio::detail
