#include "support/arena.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <new>

#include "support/arithmetic.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {
namespace {

/// Huge pages spare a large block its thousands of page faults. A small file never gets as far as they start.
constexpr std::size_t small_pages_bytes = 2 * mebibyte;

}  // namespace

struct Arena::State {
    explicit State(std::size_t bytes)
        : memory(static_cast<std::byte*>(
              ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
          capacity(bytes),
          free_blocks{{0, bytes}} {
        if (memory == MAP_FAILED) {
            throw std::bad_alloc();
        }
        if (bytes > small_pages_bytes) {
            ::madvise(memory + small_pages_bytes, bytes - small_pages_bytes, MADV_HUGEPAGE);
        }
    }
    ~State() { ::munmap(memory, capacity); }
    State(const State&) = delete;
    State& operator=(const State&) = delete;

    void release(std::size_t begin, std::size_t end) {
        const std::lock_guard lock(mutex);
        used -= end - begin;
        auto next = free_blocks.lower_bound(end);
        if (next != free_blocks.end() && next->first == end) {
            end = next->second;
            next = free_blocks.erase(next);
        }
        if (next != free_blocks.begin() && std::prev(next)->second == begin) {
            std::prev(next)->second = end;
        } else {
            free_blocks.emplace_hint(next, begin, end);
        }
    }

    std::byte* memory;
    std::size_t capacity;
    std::mutex mutex;
    std::map<std::size_t, std::size_t> free_blocks;  ///< from each one's begin to its end
    std::size_t used = 0;
    bool has_huge_pages = false;  ///< in use
};

Arena::Arena(std::size_t capacity) : state_(std::make_shared<State>(std::max<std::size_t>(capacity, 1))) {}

std::size_t Arena::capacity() const {
    return state_->capacity;
}

std::size_t Arena::used() const {
    const std::lock_guard lock(state_->mutex);
    return state_->used;
}

bool Arena::holds(const std::byte* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(state_->memory) <
           state_->capacity;
}

void Arena::prefault(std::size_t bytes) const {
    constexpr int populate_write = 23;  // MADV_POPULATE_WRITE, which Linux has had for longer than glibc
    ::madvise(state_->memory, std::min(bytes, state_->capacity), populate_write);
}

// A disk takes a request in small pages as several.
SharedBytes Arena::take(std::size_t bytes, std::size_t alignment, std::size_t phase) {
    const bool is_for_disk = alignment >= page_bytes && bytes >= 128 * page_bytes;
    SharedBytes block = is_for_disk && state_->has_huge_pages
                            ? take_from(small_pages_bytes, bytes, alignment, phase)
                            : nullptr;
    return block ? block : take_from(0, bytes, alignment, phase);
}

SharedBytes Arena::take_from(std::size_t lowest, std::size_t bytes, std::size_t alignment,
                             std::size_t phase) {
    std::unique_lock lock(state_->mutex);
    auto& blocks = state_->free_blocks;
    for (auto block = blocks.begin(); block != blocks.end(); ++block) {
        // The gap that alignment leaves goes with the block, so that the list of free ones stays short.
        const auto [free_begin, free_end] = *block;
        const std::size_t begin = std::max(free_begin, lowest);
        const std::size_t place = round_up(begin + alignment - phase, alignment) + phase - alignment;
        if (place > free_end || bytes > free_end - place) {
            continue;
        }
        const std::size_t end = place + bytes;
        if (begin > free_begin) {
            block->second = begin;
            if (end < free_end) {
                blocks.emplace(end, free_end);
            }
        } else {
            auto node = blocks.extract(block);
            node.key() = end;
            if (end < free_end) {
                blocks.insert(std::move(node));
            }
        }
        state_->used += end - begin;
        state_->has_huge_pages = state_->has_huge_pages || end > 2 * small_pages_bytes;
        lock.unlock();
        return {state_->memory + place,
                [state = state_, first = begin, end](std::byte* /*unused*/) { state->release(first, end); }};
    }
    return nullptr;
}

SharedBytes own_block(std::size_t bytes) {
    return bytes < mebibyte ? aligned_bytes(bytes) : Arena(bytes).take(bytes);
}

}  // namespace slabio::detail
