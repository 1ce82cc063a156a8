#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "support/bytes.hpp"

namespace slabio::detail {

// A closed file's index lies behind all that its format knows of, where other programs neither list nor copy
// it.

/// What leads to the index. It starts at the first multiple of 8 bytes behind the format's own end.
struct Trailer {
    static constexpr std::size_t bytes = 40;

    std::size_t index_offset = 0;
    // Checksums, for a format whose libraries leave the index in place when they change a file.
    std::uint64_t header = 0;
    std::uint64_t samples = 0;
    /// Where the samples are not all of the values: the time of change that the file was given when it was
    /// closed, in whole seconds, which any file system and archive keeps. Otherwise 0.
    std::uint64_t time = 0;
};

Bytes encode(const Trailer& trailer);
/// Nothing if the bytes are none.
std::optional<Trailer> decode_trailer(ByteSpan bytes);

}  // namespace slabio::detail
