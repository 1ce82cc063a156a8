#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace slabio::detail {

inline constexpr std::size_t cache_line_bytes = 64;

struct FreeAligned {
    void operator()(std::byte* bytes) const { operator delete (bytes, std::align_val_t{cache_line_bytes}); }
};
using AlignedBytes = std::unique_ptr<std::byte, FreeAligned>;

/// Memory that starts on a cache line, and is not zeroed.
inline AlignedBytes aligned_bytes(std::size_t size) {
    if (size > PTRDIFF_MAX) {
        throw std::bad_alloc();
    }
    return AlignedBytes(static_cast<std::byte*>(operator new (size, std::align_val_t{cache_line_bytes})));
}

/// Reusable memory that is never zeroed, so that only the pages in use become resident.
class Scratch {
public:
    /// At least `size` bytes, from the start of a cache line. Growing loses the contents.
    std::byte* get(std::size_t size) {
        if (size > size_) {
            memory_.reset();
            size_ = 0;
            memory_ = aligned_bytes(size);
            size_ = size;
        }
        return memory_.get();
    }

private:
    AlignedBytes memory_;
    std::size_t size_ = 0;
};

}  // namespace slabio::detail
