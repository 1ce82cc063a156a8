#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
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

/// Bytes that are made in parts, so that they need never be in memory at once.
struct Stream {
    using Take = std::function<void(std::size_t offset, ByteSpan bytes)>;

    std::size_t size = 0;
    std::function<void(const Take&)> pour{};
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

    // The first four are inline, since a file may have millions of records.
    std::uint64_t number() {
        std::uint64_t value = 0;
        for (std::size_t i = 0; i < rest_.size() && i < 10; ++i) {
            const auto byte = std::to_integer<std::uint64_t>(rest_[i]);
            value |= (byte & 0x7FU) << (7 * i);
            if (byte < 0x80U) {
                rest_ = rest_.subspan(i + 1);
                return value;
            }
        }
        refuse("a number is cut short, or longer than 64 bits");
    }
    /// A number below `limit`.
    std::uint64_t below(std::uint64_t limit) {
        const std::uint64_t value = number();
        if (value >= limit) {
            refuse_number(value, limit);
        }
        return value;
    }
    ByteSpan raw(std::size_t size) {
        if (size > rest_.size()) {
            refuse("the bytes end too early");
        }
        return std::exchange(rest_, rest_.subspan(size)).first(size);
    }
    std::uint64_t fixed() {
        std::uint64_t value = 0;
        std::memcpy(&value, raw(sizeof value).data(), sizeof value);
        return value;
    }
    ByteSpan blob() { return raw(number()); }
    std::string text() { return text_of(blob()); }
    Shape shape();
    /// The same, into a shape that is likely to have as many dimensions.
    void shape(Shape& into);
    Box box();
    ByteSpan rest() { return raw(rest_.size()); }

    [[nodiscard]] ByteSpan unread() const { return rest_; }
    [[nodiscard]] bool done() const { return rest_.empty(); }

private:
    [[noreturn]] static void refuse(const char* why);
    [[noreturn]] static void refuse_number(std::uint64_t value, std::uint64_t limit);

    ByteSpan rest_;
};

}  // namespace slabio::detail
