#pragma once

#include <algorithm>
#include <stdexcept>

#include "support/bytes.hpp"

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

}  // namespace slabio::test
