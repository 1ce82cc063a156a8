#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <slabio/shape.hpp>
#include <slabio/types.hpp>

namespace slabio {

enum class ChunkRule {
    automatic,
    contiguous,
    bands_sqrt_k,   ///< an edge of conduction bands × valence bands × √(k-points)
    bands_max_k,    ///< an edge of conduction bands × valence bands × the k-grid's longest side
    matrix_over_k,  ///< an edge of the matrix's side / the k-grid's longest side
};

/// The rules' spellings in the settings.
inline constexpr std::array<std::string_view, 5> chunk_rule_names{"auto", "contiguous", "bands_sqrt_k",
                                                                  "bands_max_k", "matrix_over_k"};

/// How to chunk: by a rule, with one edge for all dimensions (`1024`), or in a shape (`{512, 256}`).
struct ChunkSize {
    ChunkSize() = default;
    ChunkSize(ChunkRule by_rule) : rule(by_rule) {}
    ChunkSize(const Shape& lengths) : shape(lengths) {}
    template <std::integral Integer>
    ChunkSize(Integer length) : edge(Shape(length)[0]) {}
    template <std::integral First, std::integral Second, std::integral... Rest>
    ChunkSize(First first, Second second, Rest... rest) : shape(first, second, rest...) {}

    ChunkRule rule = ChunkRule::automatic;
    std::optional<std::size_t> edge{};
    Shape shape{};

    friend bool operator==(const ChunkSize&, const ChunkSize&) = default;
};

/// The transitions that index a BSE kernel: what the three named rules work from.
struct Transitions {
    std::size_t conduction_bands = 0;
    std::size_t valence_bands = 0;
    Shape k_grid{};
};

struct ChunkHints {
    ChunkSize size{};
    Shape block{};  ///< the shape in which the program usually writes
    Transitions transitions{};
    bool stepped = false;  ///< the first dimension is unlimited; `size` and `block` may leave it out
    bool compressed = false;
    bool growing = false;  ///< the first dimension grows by many rows at a time
};

struct Chunking {
    Shape chunks{};  ///< empty: stored contiguously
    std::string reason{};
};

/// The chunk shape for an array, and why. Throws if the hints do not fit it or ask for a 4 GiB chunk.
Chunking choose_chunks(const Shape& shape, Type type, const ChunkHints& hints = {});

}  // namespace slabio
