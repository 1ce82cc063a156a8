#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "formats/address_map.hpp"

namespace slabio::detail {

// The common filters, outside HDF5: several times as fast, and on any number of threads at once.

/// Whether they are deflate or zstd, after a shuffle or not.
bool has_own_codec(const std::vector<FilterStep>& filters);

/// Throws unless `stored` unpacks to just that many bytes.
void unpack_chunk(const std::vector<FilterStep>& filters, ByteSpan stored, std::span<std::byte> chunk);

}  // namespace slabio::detail
