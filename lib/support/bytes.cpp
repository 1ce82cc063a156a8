#include "support/bytes.hpp"

#include <bit>
#include "support/fail.hpp"

namespace slabio::detail {

void Encoder::number(std::uint64_t value) {
    for (; value >= 0x80U; value >>= 7U) {
        bytes_.push_back(static_cast<std::byte>((value & 0x7FU) | 0x80U));
    }
    bytes_.push_back(static_cast<std::byte>(value));
}

void Encoder::fixed(std::uint64_t value) {
    static_assert(std::endian::native == std::endian::little);
    raw(std::as_bytes(std::span(&value, 1)));
}

void Encoder::raw(ByteSpan bytes) {
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
}

void Encoder::blob(ByteSpan bytes) {
    number(bytes.size());
    raw(bytes);
}

void Encoder::shape(const Shape& shape) {
    number(shape.size());
    for (const std::size_t length : shape) {
        number(length);
    }
}

void Encoder::box(const Box& box) {
    shape(box.start);
    shape(box.count);
}

void Decoder::refuse(const char* why) {
    throw Error(ErrorCode::bad_file, why);
}

void Decoder::refuse_number(std::uint64_t value, std::uint64_t limit) {
    fail(ErrorCode::bad_file, "a number is {} where it must be under {}", value, limit);
}

void Decoder::shape(Shape& into) {
    const std::size_t dimensions = below(max_dimensions + 1);
    while (into.size() != dimensions) {
        into.size() < dimensions ? into.push_back(0) : into.pop_back();
    }
    for (std::size_t d = 0; d < dimensions; ++d) {
        into[d] = number();
    }
}

Shape Decoder::shape() {
    Shape result;
    shape(result);
    return result;
}

Box Decoder::box() {
    const Shape start = shape();
    return {start, shape()};
}

}  // namespace slabio::detail
