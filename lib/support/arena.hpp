#pragma once

#include <cstddef>
#include <memory>

namespace slabio::detail {

/// Memory that lasts until its last holder, on any thread, lets go of it.
using SharedBytes = std::shared_ptr<std::byte>;

/// A fixed amount of memory that is handed out in blocks. It gives the lowest free address first, so that few
/// pages are touched and those stay in the cache. A block may outlive its arena.
class Arena {
public:
    /// Reserves the address space now, so that a lack of memory shows before anything is computed.
    explicit Arena(std::size_t capacity);

    [[nodiscard]] std::size_t capacity() const;
    [[nodiscard]] std::size_t used() const;
    [[nodiscard]] bool holds(const std::byte* address) const;

    /// At least one byte, at an address that is `phase` above a multiple of `alignment`. Null if there is no
    /// room.
    [[nodiscard]] SharedBytes take(std::size_t bytes, std::size_t alignment = 1, std::size_t phase = 0);
    /// Has the system provide the first pages now, and not at their first use. Blocks may be in use
    /// meanwhile.
    void prefault(std::size_t bytes) const;

private:
    struct State;

    SharedBytes take_from(std::size_t lowest, std::size_t bytes, std::size_t alignment, std::size_t phase);

    std::shared_ptr<State> state_;
};

/// Memory outside any arena. A large block goes back to the system when it is freed, which `new` does not
/// promise.
SharedBytes own_block(std::size_t bytes);

}  // namespace slabio::detail
