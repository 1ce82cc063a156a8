#pragma once

#include <filesystem>
#include <memory>

#include "formats/patch.hpp"

namespace slabio::detail {

/// A file's bytes as they will be once the patches that count have been carried out. It is cheap to copy.
class FileImage {
public:
    /// With the patches that are `journaled`, and one that is pending at the file's end.
    explicit FileImage(std::shared_ptr<PosixFile> file, Patch journaled = {});
    explicit FileImage(const std::filesystem::path& path)
        : FileImage(std::make_shared<PosixFile>(path, PosixFile::Access::read)) {}

    [[nodiscard]] const PosixFile& file() const { return *file_; }
    [[nodiscard]] const Patch& overlay() const { return *overlay_; }
    /// Without the journal's patches.
    [[nodiscard]] FileImage unpatched() const { return FileImage(file_); }
    /// As it was when this was made.
    [[nodiscard]] std::size_t size() const { return size_; }

    /// Gives zeros beyond the end.
    void read(std::size_t offset, std::span<std::byte> bytes) const;
    /// Fewer than `size` bytes only at the end.
    [[nodiscard]] Bytes read(std::size_t offset, std::size_t size) const;
    /// All from `offset` on.
    [[nodiscard]] Extract from(std::size_t offset) const;

private:
    std::shared_ptr<PosixFile> file_;
    std::shared_ptr<const Patch> overlay_;
    std::size_t size_;
};

}  // namespace slabio::detail
