#include "formats/chunk_codec.hpp"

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
