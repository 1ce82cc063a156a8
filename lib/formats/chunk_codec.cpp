#include "formats/chunk_codec.hpp"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <zstd.h>

#include <memory>

#include "formats/filters.hpp"
#include "support/fail.hpp"
#include "support/scratch.hpp"
#include "support/shuffle.hpp"

namespace slabio::detail {
namespace {

/// 1 if there is no shuffle.
std::size_t shuffled_bytes(const std::vector<FilterStep>& filters) {
    return filters.size() == 2 ? filters[0].parameters.at(0) : 1;
}

// These three give the packed size, or 0 if they have failed.

/// ISA-L is four times as fast as libdeflate at level 1, and its result is a twentieth larger.
std::size_t deflate_quickly(std::span<std::byte> chunk, std::span<std::byte> room) {
    const auto stream = std::make_unique<isal_zstream>();
    const AlignedBytes tables = aligned_bytes(ISAL_DEF_LVL1_DEFAULT);
    isal_deflate_stateless_init(stream.get());
    stream->level = 1;
    stream->level_buf = reinterpret_cast<std::uint8_t*>(tables.get());
    stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = 1;
    stream->next_in = reinterpret_cast<std::uint8_t*>(chunk.data());
    stream->avail_in = static_cast<std::uint32_t>(chunk.size());
    stream->next_out = reinterpret_cast<std::uint8_t*>(room.data());
    stream->avail_out = static_cast<std::uint32_t>(room.size());
    return isal_deflate_stateless(stream.get()) == COMP_OK ? stream->total_out : 0;
}

std::size_t deflate_closely(ByteSpan chunk, std::span<std::byte> room, int level) {
    const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> context(
        libdeflate_alloc_compressor(level), libdeflate_free_compressor);
    return context
               ? libdeflate_zlib_compress(context.get(), chunk.data(), chunk.size(), room.data(), room.size())
               : 0;
}

std::size_t pack_with_zstd(ByteSpan chunk, std::span<std::byte> room, int level) {
    const std::size_t size = ZSTD_compress(room.data(), room.size(), chunk.data(), chunk.size(), level);
    return ZSTD_isError(size) == 0 ? size : 0;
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

std::size_t pack_chunk(const std::vector<FilterStep>& filters, std::byte* chunk, std::size_t chunk_bytes) {
    const AlignedBytes between = aligned_bytes(chunk_bytes);
    const std::span shuffled(between.get(), chunk_bytes);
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

void unpack_chunk(const std::vector<FilterStep>& filters, ByteSpan stored, std::span<std::byte> chunk) {
    const std::size_t element_bytes = shuffled_bytes(filters);
    const AlignedBytes between = element_bytes > 1 ? aligned_bytes(chunk.size()) : nullptr;
    const std::span unpacked(between ? between.get() : chunk.data(), chunk.size());
    if (!(filters.back().id == deflate_filter
              ? inflate(stored, unpacked)
              : ZSTD_decompress(unpacked.data(), unpacked.size(), stored.data(), stored.size()) ==
                    unpacked.size())) {
        fail(ErrorCode::io, "a compressed chunk is damaged");
    }
    if (between) {
        unshuffle(unpacked, element_bytes, chunk.data());
    }
}

}  // namespace slabio::detail
