#include "exchange/buffer.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"
#include "support/scratch.hpp"
#include "transport/transport.hpp"

namespace slabio::detail {

ParcelBuffer::ParcelBuffer(std::size_t capacity, std::size_t destinations)
    : memory_(capacity), block_bytes_(std::clamp(capacity / 8 / destinations, kibibyte, 256 * kibibyte)) {}

SharedBytes ParcelBuffer::take(std::size_t bytes, std::size_t spare, std::size_t phase) {
    if (memory_.used() + bytes + spare > capacity()) {
        return nullptr;
    }
    return bytes > 256 * kibibyte ? memory_.take(bytes, system_page_bytes(), phase % system_page_bytes())
                                  : memory_.take(bytes, cache_line_bytes);
}

SharedBytes ParcelBuffer::take_for(int rank, std::size_t bytes, std::size_t spare) {
    if (bytes > block_bytes_ / 4) {
        return take(bytes, spare);
    }
    Block& block = blocks_[rank];
    if (!block.memory || block.used + bytes > block_bytes_) {
        block = {};
        block.memory = take(block_bytes_, spare);
    }
    if (!block.memory) {
        blocks_.erase(rank);
        return nullptr;
    }
    return {block.memory, block.memory.get() + std::exchange(block.used, block.used + bytes)};
}

}  // namespace slabio::detail
