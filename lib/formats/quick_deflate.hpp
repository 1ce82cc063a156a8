#pragma once

#include <cstddef>
#include <span>

#include "support/bytes.hpp"

namespace slabio::detail {

/// Deflate's level 1, as a zlib stream. Gives its size, or 0 if there is too little room.
///
/// ISA-L does the work, at four times libdeflate's speed. The last bytes of floats are mostly noise, which
/// deflate cannot shrink, so stretches that look like that are stored as they are. That halves the time to
/// pack a shuffled chunk, and to unpack it.
std::size_t deflate_quickly(ByteSpan bytes, std::span<std::byte> room);

}  // namespace slabio::detail
