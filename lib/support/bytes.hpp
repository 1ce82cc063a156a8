#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <slabio/shape.hpp>

namespace slabio::detail {

static_assert(std::endian::native == std::endian::little && sizeof(std::size_t) == 8,
              "records and their checksums assume a 64-bit little-endian machine");

using Bytes = std::vector<std::byte>;
using ByteSpan = std::span<const std::byte>;

inline ByteSpan bytes_of(std::string_view text) {
    return std::as_bytes(std::span(text));
}

inline std::string text_of(ByteSpan bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Bytes in a file, which are fetched in parts: if it is damaged, they may be more than the memory holds.
struct Extract {
    std::size_t size = 0;
    std::function<void(std::size_t offset, std::span<std::byte> bytes)> read{};
};

/// Appends values to bytes, for the records and for messages between ranks.
class Encoder {
public:
    /// LEB128: seven bits a byte, the lowest first.
    void number(std::uint64_t value);
    void fixed(std::uint64_t value);
    void raw(ByteSpan bytes);
    /// With its length.
    void blob(ByteSpan bytes);
    void text(std::string_view text) { blob(bytes_of(text)); }
    void shape(const Shape& shape);
    void box(const Box& box);

    [[nodiscard]] std::size_t size() const { return bytes_.size(); }
    [[nodiscard]] ByteSpan bytes() const { return bytes_; }
    [[nodiscard]] Bytes take() { return std::exchange(bytes_, {}); }

private:
    Bytes bytes_;
};

/// Reads what an `Encoder` wrote. Bytes that cannot be that throw `ErrorCode::bad_file`.
class Decoder {
public:
    explicit Decoder(ByteSpan bytes) : rest_(bytes) {}

    std::uint64_t number() {
        if (rest_.empty() || rest_[0] >= std::byte{0x80}) {
            return long_number();
        }
        return std::to_integer<std::uint64_t>(std::exchange(rest_, rest_.subspan(1))[0]);
    }
    /// A number below `limit`.
    std::uint64_t below(std::uint64_t limit);
    std::uint64_t fixed();
    ByteSpan raw(std::size_t size);
    ByteSpan blob() { return raw(number()); }
    std::string text() { return text_of(blob()); }
    Shape shape();
    Box box();
    ByteSpan rest() { return raw(rest_.size()); }

    [[nodiscard]] bool done() const { return rest_.empty(); }

private:
    std::uint64_t long_number();

    ByteSpan rest_;
};

}  // namespace slabio::detail
