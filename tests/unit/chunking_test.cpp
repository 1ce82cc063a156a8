#include <rapidcheck.h>

#include <slabio/chunking.hpp>

#include "support/expect_error.hpp"
#include "support/plain_array.hpp"

namespace slabio::test {
namespace {

Shape chunks(const Shape& shape, const ChunkHints& hints = {}, Type type = Type::complex64) {
    return choose_chunks(shape, type, hints).chunks;
}

TEST(Chunking, MatrixGets512) {
    EXPECT_EQ(chunks({12288, 12288}), Shape(512, 512));
    EXPECT_EQ(chunks({147456, 147456}), Shape(512, 512));
    EXPECT_EQ(chunks({5000, 5000}), Shape(512, 512));  // padded by 4.9%
}

TEST(Chunking, SmallArraysAreContiguous) {
    for (const Shape& shape : {Shape(512, 512), Shape(576, 5), Shape(7), Shape(), Shape(0, 1000)}) {
        EXPECT_EQ(chunks(shape), Shape()) << shape;
    }
}

TEST(Chunking, EdgeIsEvenedOutWhere512WouldPad) {
    const Chunking chosen = choose_chunks({576, 576}, Type::complex64);
    EXPECT_EQ(chosen.chunks, Shape(288, 288));
    EXPECT_NE(chosen.reason.find("evened out"), std::string::npos);
    EXPECT_EQ(chunks({513, 1025}), Shape(257, 342));
}

TEST(Chunking, EdgeDoublesBeyondAMillionChunks) {
    EXPECT_EQ(chunks({512000, 512000}), Shape(512, 512));
    EXPECT_EQ(chunks({512001, 512001}), Shape(1024, 1024));
    EXPECT_EQ(chunks({2000000, 2000000}), Shape(2048, 2048));
}

TEST(Chunking, OtherArraysGetAsManyCells) {
    EXPECT_EQ(chunks({100'000'000}), Shape(262144));
    EXPECT_EQ(chunks({10'000'000, 4}), Shape(65536, 4));
    EXPECT_EQ(chunks({1024, 1024, 1024}), Shape(64, 64, 64));
}

TEST(Chunking, BlockHintMakesEachBlockOneRunOfAboutTwoMebibytes) {
    EXPECT_EQ(chunks({147456, 147456}, {.block = {96, 96}}), Shape(28 * 96, 96));
    EXPECT_EQ(chunks({4096, 4096}, {.block = {1024, 1024}}), Shape(1024, 1024));
    EXPECT_EQ(chunks({100, 100}, {.block = {10, 500}}), Shape(100, 100));
}

TEST(Chunking, ExplicitSizeWinsAndIsClipped) {
    EXPECT_EQ(chunks({12288, 12288}, {.size = 1024, .block = {96, 96}}), Shape(1024, 1024));
    EXPECT_EQ(chunks({300, 12288}, {.size = {512, 256}}), Shape(300, 256));
    EXPECT_EQ(chunks({12288, 12288}, {.size = ChunkRule::contiguous}), Shape());
}

TEST(Chunking, NamedRulesFollowTheirFormulas) {
    const Transitions transitions{.conduction_bands = 6, .valence_bands = 4, .k_grid = {8, 4, 2}};
    const auto by = [&](ChunkRule rule) {
        return chunks({1536, 1536}, {.size = rule, .transitions = transitions});
    };
    EXPECT_EQ(by(ChunkRule::bands_sqrt_k), Shape(192, 192));
    EXPECT_EQ(chunks({9216, 9216}, {.size = ChunkRule::bands_max_k, .transitions = {3, 3, {16, 8, 8}}}),
              Shape(144, 144));
    EXPECT_EQ(chunks({9216, 9216}, {.size = ChunkRule::matrix_over_k, .transitions = transitions}),
              Shape(1152, 1152));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"bands_max_k", "k-grid"}, [] {
        chunks({1536, 1536}, {.size = ChunkRule::bands_max_k});
    }));
}

// Trap: the libraries fail on it with a bare code.
TEST(Chunking, ChunkOfFourGibibytesIsRefusedIfAskedForAndNeverChosen) {
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"32768 × 16384", "4 GiB"}, [] {
        chunks({100000, 100000}, {.size = {32768, 16384}});
    }));
    EXPECT_EQ(chunks({100000, 100000}, {.size = {32767, 16384}}), Shape(32767, 16384));
    EXPECT_EQ(chunks({100000, 100000}, {.block = {50000, 50000}}), Shape(512, 512));
}

TEST(Chunking, BadHintsAreNamed) {
    constexpr auto bad = ErrorCode::invalid_argument;
    EXPECT_TRUE(throws(bad, {"block hint has 1 dimensions"}, [] { chunks({10, 10}, {.block = {5}}); }));
    EXPECT_TRUE(throws(bad, {"length of 0"}, [] { chunks({10, 10}, {.block = {5, 0}}); }));
    EXPECT_TRUE(throws(bad, {"length of 0"}, [] { chunks({10, 10}, {.size = 0}); }));
    EXPECT_TRUE(throws(bad, {"use larger ones"}, [] { chunks({12288, 12288}, {.size = 1}); }));
    EXPECT_TRUE(throws(bad, {"overflows"}, [] { chunks({1UL << 31U, 1UL << 31U}); }));
}

TEST(Chunking, AnyChoiceFitsItsArray) {
    EXPECT_TRUE(rc::check([] {
        const auto dimensions = *rc::gen::inRange<std::size_t>(1, 9);
        const bool hinted = *rc::gen::arbitrary<bool>();
        Shape shape;
        ChunkHints hints;
        for (std::size_t d = 0; d < dimensions; ++d) {
            const auto bits = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, 1 + 56 / dimensions));
            const auto length = rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, 1UL << bits));
            shape.push_back(*length);
            if (hinted) {
                hints.block.push_back(*length);
            }
        }
        const Chunking chosen = choose_chunks(shape, Type::complex128, hints);
        RC_ASSERT(!chosen.reason.empty());
        RC_ASSERT(chosen.chunks.cells() * 16 < 1UL << 32U);
        for (std::size_t d = 0; d < chosen.chunks.size(); ++d) {
            RC_ASSERT(chosen.chunks[d] >= 1 && chosen.chunks[d] <= shape[d]);
        }
    }));
}

TEST(Chunking, StepsGetOneAChunkAndTheRulesApplyWithinAStep) {
    const auto chunks = [](const Shape& shape, ChunkHints hints = {}) {
        hints.stepped = true;
        return choose_chunks(shape, Type::complex64, hints).chunks;
    };
    EXPECT_EQ(chunks({0, 4096, 4096}), Shape(1, 512, 512));
    EXPECT_EQ(chunks({10, 72, 866}), Shape(1, 72, 866));
    EXPECT_EQ(chunks({0}), Shape(512));
    EXPECT_EQ(chunks({0, 16}), Shape(32, 16));
    EXPECT_EQ(chunks({0, 17}), Shape(1, 17));
    EXPECT_EQ(chunks({0, 40, 50}, {.size = ChunkRule::contiguous}), Shape(1, 40, 50));
    EXPECT_EQ(chunks({0, 40, 50}, {.size = 16}), Shape(1, 16, 16));
    EXPECT_EQ(chunks({0, 40, 50}, {.size = {8, 99}}), Shape(1, 8, 50));
    EXPECT_EQ(chunks({0, 40, 50}, {.size = {4, 8, 99}}), Shape(4, 8, 50));
    EXPECT_EQ(chunks({0, 147456, 147456}, {.block = {1, 96, 96}}), Shape(1, 2688, 96));
    EXPECT_EQ(chunks({1'000'000, 17}), Shape(256, 17));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"4 GiB"}, [&] {
        chunks({0, 1024}, {.size = {1 << 20, 1024}});
    }));
}

TEST(Chunking, CompressedArrayIsNeverContiguous) {
    EXPECT_EQ(choose_chunks({40, 50}, Type::int8, {.compressed = true}).chunks, Shape(40, 50));
    EXPECT_EQ(choose_chunks({4096, 4096}, Type::int8, {.compressed = true}).chunks, Shape(256, 256));
    EXPECT_EQ(choose_chunks({}, Type::int8, {.compressed = true}).chunks, Shape());
}

}  // namespace
}  // namespace slabio::test
