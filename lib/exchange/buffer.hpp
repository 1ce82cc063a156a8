#pragma once

#include <map>

#include "support/arena.hpp"

namespace slabio::detail {

/// The memory, of bounded size, in which a rank's parcels wait. Small ones that go to one rank lie end to
/// end, and so make one message.
class ParcelBuffer {
public:
    /// `destinations`: how many ranks parcels may go to.
    ParcelBuffer(std::size_t capacity, std::size_t destinations);

    [[nodiscard]] std::size_t used() const { return memory_.used(); }
    [[nodiscard]] std::size_t capacity() const { return memory_.capacity(); }
    [[nodiscard]] bool holds(const std::byte* values) const { return memory_.holds(values); }
    /// Room that leaves `spare` bytes free; null if there is none. It is `phase` bytes into a page if it is
    /// large.
    [[nodiscard]] SharedBytes take(std::size_t bytes, std::size_t spare, std::size_t phase = 0);
    /// The same, behind the last parcel for that rank if it is small.
    [[nodiscard]] SharedBytes take_for(int rank, std::size_t bytes, std::size_t spare);
    /// Gives up the room that it keeps for those. False if there was none.
    bool release_blocks() { return !std::exchange(blocks_, {}).empty(); }
    void prefault(std::size_t bytes) const { memory_.prefault(bytes); }

private:
    struct Block {
        SharedBytes memory;
        std::size_t used = 0;
    };

    Arena memory_;
    std::size_t block_bytes_;
    std::map<int, Block> blocks_;
};

}  // namespace slabio::detail
