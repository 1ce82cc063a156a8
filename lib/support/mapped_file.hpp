#pragma once

#include <cstddef>

#include "support/posix_file.hpp"

namespace slabio::detail {

/// The start of a file as memory of this process's own. Only the pages that are changed take room.
class MappedFile {
public:
    MappedFile(const PosixFile& file, std::size_t size);
    ~MappedFile();
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;

    /// Read-only, but for what was changed.
    [[nodiscard]] std::byte* data() const { return data_; }
    /// Leaves the file as it is. What lies beyond the mapped size is dropped.
    void change(std::size_t offset, ByteSpan bytes) const;

private:
    std::byte* data_;
    std::size_t size_;
};

}  // namespace slabio::detail
