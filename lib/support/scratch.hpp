#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace slabio::detail {

inline constexpr std::size_t cache_line_bytes = 64;

/// Memory that starts on a cache line, and is not zeroed.
inline std::shared_ptr<std::byte> aligned_bytes(std::size_t size) {
    constexpr std::align_val_t line{cache_line_bytes};
    if (size > PTRDIFF_MAX) {
        throw std::bad_alloc();
    }
    return {static_cast<std::byte*>(operator new(size, line)),
            [](std::byte* bytes) { operator delete(bytes, line); }};
}

/// Reusable memory that is never zeroed, so that only the pages in use become resident.
class Scratch {
public:
    /// At least `size` bytes. Growing loses the contents.
    std::byte* get(std::size_t size) {
        if (size > size_) {
            memory_.reset();
            size_ = 0;
            memory_ = std::make_unique_for_overwrite<std::byte[]>(size);
            size_ = size;
        }
        return memory_.get();
    }

private:
    std::unique_ptr<std::byte[]> memory_;
    std::size_t size_ = 0;
};

}  // namespace slabio::detail
