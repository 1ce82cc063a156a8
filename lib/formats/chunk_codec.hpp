#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "formats/address_map.hpp"
#include "support/scratch.hpp"

struct ZSTD_CCtx_s;

namespace slabio::detail {

// The common filters, outside HDF5: several times as fast, and on any number of threads at once.

/// Whether they are deflate or zstd, after a shuffle or not.
bool has_own_codec(const std::vector<FilterStep>& filters);

/// The most that a chunk of this size takes when it is packed.
constexpr std::size_t packed_bytes_bound(std::size_t chunk_bytes) {
    return chunk_bytes + chunk_bytes / 128 + 512;
}

/// For one thread at a time. It keeps its memory from chunk to chunk, since a thread's heap that is asked
/// anew for each grows to several times the size.
class ChunkPacker {
public:
    /// In place: `chunk` has room for `packed_bytes_bound`. Returns its new size.
    std::size_t pack(const std::vector<FilterStep>& filters, std::byte* chunk, std::size_t chunk_bytes);

private:
    std::size_t pack_with_zstd(ByteSpan chunk, std::span<std::byte> room, int level);

    Scratch shuffled_;
    std::shared_ptr<ZSTD_CCtx_s> zstd_;
};

/// Throws unless `stored` unpacks to just that many bytes.
void unpack_chunk(const std::vector<FilterStep>& filters, ByteSpan stored, std::span<std::byte> chunk,
                  Scratch& scratch);

}  // namespace slabio::detail
