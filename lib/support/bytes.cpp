#include "support/bytes.hpp"

#include <algorithm>
#include <cstring>

#include "support/fail.hpp"

namespace slabio::detail {

void Encoder::number(std::uint64_t value) {
    for (; value >= 0x80U; value >>= 7U) {
        bytes_.push_back(static_cast<std::byte>((value & 0x7FU) | 0x80U));
    }
    bytes_.push_back(static_cast<std::byte>(value));
}

void Encoder::fixed(std::uint64_t value) {
    for (unsigned shift = 0; shift < 64; shift += 8) {
        bytes_.push_back(static_cast<std::byte>(value >> shift));
    }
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

std::uint64_t Decoder::long_number() {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < std::min<std::size_t>(rest_.size(), 10); ++i) {
        const auto byte = std::to_integer<std::uint64_t>(rest_[i]);
        value |= (byte & 0x7FU) << (7 * i);
        if (byte < 0x80U) {
            rest_ = rest_.subspan(i + 1);
            return value;
        }
    }
    fail(ErrorCode::bad_file, "a number is cut short, or longer than 64 bits");
}

std::uint64_t Decoder::below(std::uint64_t limit) {
    const std::uint64_t value = number();
    if (value >= limit) {
        fail(ErrorCode::bad_file, "a number is {} where it must be under {}", value, limit);
    }
    return value;
}

std::uint64_t Decoder::fixed() {
    std::uint64_t value = 0;
    std::memcpy(&value, raw(sizeof value).data(), sizeof value);
    return value;
}

ByteSpan Decoder::raw(std::size_t size) {
    if (size > rest_.size()) {
        fail(ErrorCode::bad_file, "the bytes end too early");
    }
    const ByteSpan front = rest_.first(size);
    rest_ = rest_.subspan(size);
    return front;
}

Shape Decoder::shape() {
    Shape result;
    for (std::uint64_t left = below(max_dimensions + 1); left > 0; --left) {
        result.push_back(number());
    }
    return result;
}

Box Decoder::box() {
    const Shape start = shape();
    return {start, shape()};
}

}  // namespace slabio::detail
