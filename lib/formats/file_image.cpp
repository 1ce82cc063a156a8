#include "formats/file_image.hpp"

#include <algorithm>

namespace slabio::detail {

FileImage::FileImage(std::shared_ptr<PosixFile> file, Patch journaled)
    : file_(std::move(file)), size_(file_->size()) {
    if (const auto pending = pending_patch(*file_)) {
        journaled.merge(pending->patch);
        size_ = pending->file_size;
    }
    overlay_ = std::make_shared<const Patch>(std::move(journaled));
}

void FileImage::read(std::size_t offset, std::span<std::byte> bytes) const {
    file_->read_or_zeros(offset, bytes);
    overlay_->lay_over(offset, bytes);
}

Bytes FileImage::read(std::size_t offset, std::size_t size) const {
    Bytes bytes(std::min(size, size_ - std::min(size_, offset)));
    read(offset, bytes);
    return bytes;
}

Extract FileImage::from(std::size_t offset) const {
    return {size_ - std::min(size_, offset),
            [image = *this, offset](std::size_t start, std::span<std::byte> bytes) {
                image.read(offset + start, bytes);
            }};
}

}  // namespace slabio::detail
