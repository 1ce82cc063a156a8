#include "formats/chunk_codec.hpp"

#include <libdeflate.h>
#include <zstd.h>

#include <memory>

#include "formats/filters.hpp"
#include "formats/quick_deflate.hpp"
#include "support/fail.hpp"
#include "support/shuffle.hpp"

namespace slabio::detail {
namespace {

/// 1 if there is no shuffle.
std::size_t shuffled_bytes(const std::vector<FilterStep>& filters) {
    return filters.size() == 2 ? filters[0].parameters.at(0) : 1;
}

/// The packed size, or 0 if it has failed.
std::size_t deflate_closely(ByteSpan chunk, std::span<std::byte> room, int level) {
    const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> context(
        libdeflate_alloc_compressor(level), libdeflate_free_compressor);
    return context
               ? libdeflate_zlib_compress(context.get(), chunk.data(), chunk.size(), room.data(), room.size())
               : 0;
}

bool inflate(ByteSpan stored, std::span<std::byte> chunk) {
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> context(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!context) {
        throw std::bad_alloc();
    }
    return libdeflate_zlib_decompress(context.get(), stored.data(), stored.size(), chunk.data(), chunk.size(),
                                      nullptr) == LIBDEFLATE_SUCCESS;
}

}  // namespace

bool has_own_codec(const std::vector<FilterStep>& filters) {
    const bool shuffles = filters.size() == 2 && filters[0].id == shuffle_filter &&
                          !filters[0].parameters.empty() && filters[0].parameters[0] > 0;
    return (filters.size() == 1 || shuffles) &&
           (filters.back().id == deflate_filter || filters.back().id == zstd_filter);
}

/// The packed size, or 0 if it has failed.
std::size_t ChunkPacker::pack_with_zstd(ByteSpan chunk, std::span<std::byte> room, int level) {
    if (!zstd_) {
        zstd_.reset(ZSTD_createCCtx(), ZSTD_freeCCtx);
    }
    if (!zstd_) {
        throw std::bad_alloc();
    }
    const std::size_t size =
        ZSTD_compressCCtx(zstd_.get(), room.data(), room.size(), chunk.data(), chunk.size(), level);
    return ZSTD_isError(size) == 0 ? size : 0;
}

std::size_t ChunkPacker::pack(const std::vector<FilterStep>& filters, std::byte* chunk,
                              std::size_t chunk_bytes) {
    const std::span shuffled(shuffled_.get(chunk_bytes), chunk_bytes);
    shuffle({chunk, chunk_bytes}, shuffled_bytes(filters), shuffled.data());
    const FilterStep& codec = filters.back();
    const int level = codec.parameters.empty() ? 1 : static_cast<int>(codec.parameters[0]);
    const std::span room(chunk, packed_bytes_bound(chunk_bytes));
    const std::size_t size = codec.id == zstd_filter ? pack_with_zstd(shuffled, room, level)
                             : level == 1            ? deflate_quickly(shuffled, room)
                                                     : deflate_closely(shuffled, room, level);
    if (size == 0) {
        fail(ErrorCode::io, "{} at level {} has failed on a chunk of {} bytes", names_of({codec.id}), level,
             chunk_bytes);
    }
    return size;
}

void unpack_chunk(const std::vector<FilterStep>& filters, ByteSpan stored, std::span<std::byte> chunk,
                  Scratch& scratch) {
    const std::size_t element_bytes = shuffled_bytes(filters);
    const std::span unpacked(element_bytes > 1 ? scratch.get(chunk.size()) : chunk.data(), chunk.size());
    if (!(filters.back().id == deflate_filter
              ? inflate(stored, unpacked)
              : ZSTD_decompress(unpacked.data(), unpacked.size(), stored.data(), stored.size()) ==
                    unpacked.size())) {
        fail(ErrorCode::io, "a compressed chunk is damaged");
    }
    if (element_bytes > 1) {
        unshuffle(unpacked, element_bytes, chunk.data());
    }
}

}  // namespace slabio::detail
