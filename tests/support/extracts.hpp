#pragma once

#include <algorithm>
#include <stdexcept>

#include "journal/frames.hpp"

namespace slabio::test {

/// Bytes as a reader of frames gets them. A read beyond them is a bug of that reader.
inline detail::Extract extract_of(detail::ByteSpan bytes) {
    return {bytes.size(), [bytes](std::size_t offset, std::span<std::byte> part) {
                if (offset > bytes.size() || part.size() > bytes.size() - offset) {
                    throw std::logic_error("a read beyond the end");
                }
                std::ranges::copy(bytes.subspan(offset, part.size()), part.begin());
            }};
}

inline detail::Bytes encode_index(const detail::Ledger& ledger, std::uint64_t id) {
    const detail::Stream stream = detail::index_of(ledger, id);
    detail::Bytes bytes;
    stream.pour([&](std::size_t offset, detail::ByteSpan part) {
        bytes.insert(bytes.begin() + static_cast<std::ptrdiff_t>(offset), part.begin(), part.end());
    });
    if (bytes.size() != stream.size) {
        throw std::logic_error("the index has another size than it says");
    }
    return bytes;
}

}  // namespace slabio::test
