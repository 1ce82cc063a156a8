#include <gtest/gtest.h>

#include <random>

#include "formats/chunk_codec.hpp"
#include "formats/filters.hpp"
#include "support/expect_error.hpp"
#include "support/shuffle.hpp"

namespace slabio::detail {
namespace {

Bytes random_bytes(std::size_t size) {
    std::mt19937 dice(static_cast<unsigned>(size));
    Bytes bytes(size);
    std::ranges::generate(bytes, [&] { return static_cast<std::byte>(dice()); });
    return bytes;
}

/// Each byte is the noise's at `place(i)`.
template <class Place>
Bytes noise_at(std::size_t size, Place place) {
    const Bytes noise = random_bytes(size);
    Bytes bytes(size);
    for (std::size_t i = 0; i < size; ++i) {
        bytes[i] = noise[place(i)];
    }
    return bytes;
}

Bytes packed_with(const std::vector<FilterStep>& filters, const Bytes& chunk) {
    static ChunkPacker packer;  // What it keeps of one chunk must not show in the next.
    Bytes bytes = chunk;
    bytes.resize(packed_bytes_bound(chunk.size()));
    bytes.resize(packer.pack(filters, bytes.data(), chunk.size()));
    return bytes;
}

TEST(Codec, ShuffleSortsTheBytesBySignificance) {
    for (const std::size_t element : {1U, 2U, 3U, 4U, 8U, 16U}) {
        const Bytes elements = random_bytes(1000 * element + element / 2);
        Bytes expected = elements;
        for (std::size_t i = 0; i < 1000 * element; ++i) {
            expected[i % element * 1000 + i / element] = elements[i];
        }
        Bytes planes(elements.size());
        shuffle(elements, element, planes.data());
        EXPECT_EQ(planes, expected) << element;
    }
}

// ISA-L packs level 1, and libdeflate unpacks it and checks its sum.
TEST(Codec, EveryChunkComesBackAsItWas) {
    Scratch scratch;
    for (const std::size_t size : {4U, 32764U, 32768U, 65540U, 400'000U}) {
        const auto half_is_noise = [](std::size_t i) { return i % 4 < 2 ? i : 0; };
        const auto stretches_are_noise = [](std::size_t i) { return i / 32768 % 2 == 0 ? i : 0; };
        for (const Bytes& chunk : {random_bytes(size), Bytes(size), noise_at(size, half_is_noise),
                                   noise_at(size, stretches_are_noise)}) {
            for (const FilterStep& codec : std::vector<FilterStep>{{deflate_filter, {0}},
                                                                   {deflate_filter, {1}},
                                                                   {deflate_filter, {6}},
                                                                   {zstd_filter, {3}}}) {
                for (const auto& filters : {std::vector{codec}, {{shuffle_filter, {4}}, codec}}) {
                    Bytes back(size);
                    unpack_chunk(filters, packed_with(filters, chunk), back, scratch);
                    EXPECT_TRUE(back == chunk) << size << " bytes, filter " << codec.id;
                }
            }
        }
    }
}

TEST(Codec, NoiseThatRepeatsIsStillCompressed) {
    constexpr std::size_t size = 1U << 19U;
    const auto ratio = [](auto place) {
        return size / packed_with({{deflate_filter, {1}}}, noise_at(size, place)).size();
    };
    EXPECT_EQ(ratio([](std::size_t i) { return i; }), 0U);
    EXPECT_GE(ratio([](std::size_t i) { return i % 4096; }), 3U);
    EXPECT_GE(ratio([](std::size_t i) { return i / 16; }), 3U);
    EXPECT_GE(ratio([](std::size_t i) { return i / 1000 % 3 == 0 ? i : 0; }), 2U);
}

TEST(Codec, ADamagedChunkIsAnError) {
    const std::vector<FilterStep> filters{{deflate_filter, {1}}};
    Bytes chunk = random_bytes(100'000);
    Bytes stored = packed_with(filters, chunk);
    stored[5000] ^= std::byte{1};
    Scratch scratch;
    EXPECT_TRUE(
        test::throws(ErrorCode::io, {"damaged"}, [&] { unpack_chunk(filters, stored, chunk, scratch); }));
}

}  // namespace
}  // namespace slabio::detail
