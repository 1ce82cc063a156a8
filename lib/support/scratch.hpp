#pragma once

#include <cstddef>
#include <memory>

namespace slabio::detail {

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
