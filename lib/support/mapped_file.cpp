#include "support/mapped_file.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <system_error>

#include "support/fail.hpp"

namespace slabio::detail {

MappedFile::MappedFile(const PosixFile& file, std::size_t size)
    : data_(static_cast<std::byte*>(::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0))),
      size_(size) {
    if (data_ == MAP_FAILED) {
        fail(ErrorCode::io, "cannot map {}: {}", file.path().string(),
             std::generic_category().message(errno));
    }
}

MappedFile::~MappedFile() {
    ::munmap(data_, size_);
}

void MappedFile::change(std::size_t offset, ByteSpan bytes) const {
    if (offset >= size_) {
        return;
    }
    const std::size_t size = std::min(bytes.size(), size_ - offset);
    const std::size_t in_page = offset % static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    if (::mprotect(data_ + offset - in_page, in_page + size, PROT_READ | PROT_WRITE) != 0) {
        throw std::bad_alloc();
    }
    std::copy_n(bytes.begin(), size, data_ + offset);
}

}  // namespace slabio::detail
