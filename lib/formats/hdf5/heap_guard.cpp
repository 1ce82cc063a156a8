#include "formats/hdf5/heap_guard.hpp"

#include "support/fail.hpp"
#include "support/visit_type.hpp"

namespace slabio::detail {
namespace {

/// Of a heap, and of each object in it.
constexpr std::size_t heap_header_bytes = 16;

}  // namespace

Handle HeapGuard::open() {
    Handle file(H5Fopen(image_.file().path().c_str(), H5F_ACC_RDONLY, access_to_read()), ErrorCode::bad_file);
    std::size_t length_bytes = 0;
    check_hdf5(H5Pget_sizes(Handle(H5Fget_create_plist(file)), nullptr, &length_bytes));
    has_usual_heaps_ = length_bytes == 8;
    return file;
}

void HeapGuard::check() const {
    if (damaged_at_) {
        fail(ErrorCode::bad_file, "its metadata is damaged: the heap at byte {}", *damaged_at_);
    }
}

bool HeapGuard::read(std::size_t offset, std::span<std::byte> bytes, bool is_raw_data) noexcept {
    if (!file_.read(offset, bytes, is_raw_data)) {
        return false;
    }
    if (has_usual_heaps_ && bytes.size() >= heap_header_bytes &&
        std::ranges::equal(bytes.first(5), bytes_of("GCOL\x01")) &&
        !is_sound(offset, load<std::uint64_t>(&bytes[8]))) {
        damaged_at_ = offset;
    }
    return !damaged_at_;
}

bool HeapGuard::is_sound(std::size_t offset, std::size_t size) noexcept {
    if (size > end - offset) {
        return false;
    }
    for (std::size_t at = heap_header_bytes; at + heap_header_bytes <= size;) {
        std::array<std::byte, heap_header_bytes> header{};
        file_.read(offset + at, header, false);
        const auto length = load<std::uint64_t>(&header[8]);
        // Object 0 is the free space, whose length takes in its header.
        const std::size_t taken =
            load<std::uint16_t>(header.data()) == 0 ? length : heap_header_bytes + round_up(length, 8);
        if (length > size || taken < heap_header_bytes || taken > size - at) {
            return false;
        }
        at += taken;
    }
    return true;
}

}  // namespace slabio::detail
