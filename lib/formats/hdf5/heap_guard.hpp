#pragma once

#include <optional>

#include "formats/hdf5/staged_file.hpp"

namespace slabio::detail {

/// Global heaps, which hold strings and the links to dimensions, have no checksum, and HDF5 goes round for
/// ever in one whose lengths are damaged. This medium, which is only for reading, refuses it such a heap.
class HeapGuard final : public Medium {
public:
    explicit HeapGuard(const FileImage& image) : image_(image), file_(image) { end = file_.end; }

    /// The file, which must not outlive this.
    [[nodiscard]] Handle open();
    /// Throws if it has refused a heap.
    void check() const;

    bool read(std::size_t offset, std::span<std::byte> bytes, bool is_raw_data) noexcept override;
    void write(std::size_t /*offset*/, ByteSpan /*bytes*/, bool /*is_raw_data*/) noexcept override {}

private:
    bool is_sound(std::size_t offset, std::size_t size) noexcept;

    FileImage image_;
    StagedFile file_;
    bool has_usual_heaps_ = false;  ///< with lengths of 8 bytes
    std::optional<std::size_t> damaged_at_;
};

}  // namespace slabio::detail
