#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include <slabio/chunking.hpp>

#include "geometry/tiling.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"

namespace slabio {
namespace {

using detail::clipped_to;
using detail::divide_up;
using detail::fail;

constexpr std::size_t default_edge = 512;
constexpr std::size_t default_cells = default_edge * default_edge;
constexpr std::size_t block_chunk_bytes = 2 * detail::mebibyte;
/// HDF5 stores a chunk's size in 32 bits.
constexpr std::size_t chunk_bytes_limit = 4 * detail::gibibyte;
/// Parallel HDF5 allocates every chunk when the file is created, which takes seconds for each million.
constexpr std::size_t wanted_chunks_limit = 1'000'000;
constexpr std::size_t chunks_limit = 20 * wanted_chunks_limit;
/// An array that starts with more small steps than this is a table, and its chunks hold several.
constexpr std::size_t small_chunks_limit = 4096;
/// Small steps share a chunk of this size, since a chunk's entry in the index would weigh as much as one of
/// them.
constexpr std::size_t series_chunk_bytes = 4 * detail::kibibyte;
/// A growing array's last chunk takes its whole room, however few rows it has. So it gets such a chunk too,
/// unless its rows come in blocks, and then up to this size.
constexpr std::size_t growing_chunk_bytes = 256 * detail::kibibyte;
/// The padding, in percent, above which edges are evened out. The edges of a block or a matrix mean something
/// to the program, and others do not.
constexpr int padding_limit = 10;
constexpr int free_edges_padding_limit = 2;

struct Array {
    Shape shape;
    std::size_t cell_bytes;

    [[nodiscard]] bool fits(const Shape& chunks) const {
        return chunks.cells() < chunk_bytes_limit / cell_bytes;
    }

    [[nodiscard]] std::size_t count(const Shape& chunks) const { return detail::chunk_count(shape, chunks); }

    [[nodiscard]] bool pads_too_much(const Shape& chunks, int percent = padding_limit) const {
        return static_cast<double>(count(chunks)) * static_cast<double>(chunks.cells()) >
               (1 + percent / 100.0) * static_cast<double>(shape.cells());
    }

    [[nodiscard]] Shape cube(std::size_t edge) const {
        Shape chunks;
        while (chunks.size() < shape.size()) {
            chunks.push_back(edge);
        }
        return chunks;
    }
};

/// The shortest edge that needs no more chunks along `length` than `edge` does.
std::size_t evened(std::size_t length, std::size_t edge) {
    return divide_up(length, divide_up(length, edge));
}

void check_lengths(std::string_view what, const Shape& lengths, const Shape& shape) {
    if (lengths.size() != shape.size()) {
        fail(ErrorCode::invalid_argument, "the {} has {} dimensions, but the array has {}", what,
             lengths.size(), shape.size());
    }
    if (std::count(lengths.begin(), lengths.end(), 0) > 0) {
        fail(ErrorCode::invalid_argument, "the {} has a length of 0", what);
    }
}

void check_fits(const Array& array, const Shape& chunks) {
    if (!array.fits(chunks)) {
        fail(ErrorCode::invalid_argument, "a chunk of {} takes {} bytes, but must stay under 4 GiB",
             to_string(chunks), chunks.cells() * array.cell_bytes);
    }
}

Chunking as_asked(const Array& array, const Shape& asked, std::string reason) {
    check_lengths("chunk shape", asked, array.shape);
    const Shape chunks = clipped_to(array.shape, asked);
    check_fits(array, chunks);
    if (array.count(chunks) > chunks_limit) {
        fail(ErrorCode::invalid_argument,
             "chunks of {} would number {}, over the limit of {}; use larger ones", to_string(chunks),
             array.count(chunks), chunks_limit);
    }
    return {chunks, chunks == asked ? std::move(reason) : reason + ", clipped to the array"};
}

Chunking by_named_rule(const Array& array, ChunkRule rule, const Transitions& transitions) {
    const std::string_view name = chunk_rule_names.at(static_cast<std::size_t>(rule));
    const Shape& grid = transitions.k_grid;
    const std::size_t bands = Shape(transitions.conduction_bands, transitions.valence_bands).cells();
    if (grid.empty() || grid.cells() == 0 || (bands == 0 && rule != ChunkRule::matrix_over_k)) {
        fail(ErrorCode::invalid_argument, "the chunk rule \"{}\" needs the numbers of bands and the k-grid",
             name);
    }
    const std::size_t longest = *std::max_element(grid.begin(), grid.end());
    const std::size_t side = std::max(array.shape[0], array.shape[1]);
    std::size_t edge = divide_up(side, longest);
    if (rule != ChunkRule::matrix_over_k) {
        const double k = rule == ChunkRule::bands_max_k ? static_cast<double>(longest)
                                                        : std::sqrt(static_cast<double>(grid.cells()));
        edge = static_cast<std::size_t>(
            std::min(std::round(static_cast<double>(bands) * k), static_cast<double>(side)));
    }
    return as_asked(array, array.cube(edge), fmt::format("the rule {} gives an edge of {}", name, edge));
}

/// Stacks blocks along the first dimension, so that each stays one run of its chunk.
std::optional<Chunking> by_block(const Array& array, const Shape& hint) {
    const Shape block = clipped_to(array.shape, hint);
    const auto stacked = [&](std::size_t blocks) {
        Shape chunks = block;
        chunks[0] *= blocks;
        return clipped_to(array.shape, chunks);
    };
    const std::size_t block_bytes = block.cells() * array.cell_bytes;
    const std::size_t most = divide_up(array.shape[0], block[0]);
    std::size_t blocks =
        std::clamp<std::size_t>((block_chunk_bytes + block_bytes / 2) / block_bytes, 1, most);
    if (array.pads_too_much(stacked(blocks))) {
        blocks = evened(most, blocks);
    }
    while (array.count(stacked(blocks)) > wanted_chunks_limit && blocks < most &&
           array.fits(stacked(2 * blocks))) {
        blocks *= 2;
    }
    const Shape chunks = stacked(blocks);
    if (!array.fits(chunks) || array.count(chunks) > wanted_chunks_limit) {
        return std::nullopt;
    }
    return Chunking{chunks, fmt::format("each {} block is one run of a chunk of {} KiB", to_string(block),
                                        divide_up(chunks.cells() * array.cell_bytes, detail::kibibyte))};
}

/// Up to `cells` cells, as near a cube as the array allows: short dimensions whole, the others alike.
Shape balanced(const Shape& shape, std::size_t cells) {
    std::vector<std::size_t> by_length(shape.size());
    std::iota(by_length.rbegin(), by_length.rend(), std::size_t{0});
    std::stable_sort(by_length.begin(), by_length.end(), [&](auto a, auto b) { return shape[a] < shape[b]; });
    Shape chunks = shape;
    auto left = static_cast<double>(shape.size());
    for (const std::size_t d : by_length) {
        constexpr double rounding = 1e-6;
        const double edge = std::pow(static_cast<double>(cells), 1 / left--) + rounding;
        chunks[d] = std::clamp<std::size_t>(static_cast<std::size_t>(edge), 1, shape[d]);
        cells /= chunks[d];
    }
    return chunks;
}

Chunking by_size(const Array& array, bool is_compressed) {
    const Shape& shape = array.shape;
    if (shape.cells() <= default_cells) {
        return {{}, "contiguous: the array is no larger than one 512 × 512 chunk"};
    }
    const bool matrix = shape.size() == 2 && std::min(shape[0], shape[1]) >= default_edge;
    std::string reason = matrix ? "a matrix gets 512 × 512" : "as many cells a chunk as 512 × 512 has";
    const std::size_t growth = matrix ? 4 : 2;
    std::size_t cells = default_cells;
    if (matrix && is_compressed) {  // Each checkpoint has a row of chunks compressed again.
        reason = "a compressed matrix gets 256 × 256";
        cells /= 4;
    }
    const std::size_t usual_cells = cells;
    while (array.count(balanced(shape, cells)) > wanted_chunks_limit &&
           array.fits(balanced(shape, growth * cells))) {
        cells *= growth;
    }
    if (cells != usual_cells) {
        reason += ", doubled while there would be over a million chunks";
    }
    Shape chunks = balanced(shape, cells);
    if (const int limit = matrix ? padding_limit : free_edges_padding_limit;
        array.pads_too_much(chunks, limit)) {
        for (std::size_t d = 0; d < shape.size(); ++d) {
            chunks[d] = evened(shape[d], chunks[d]);
        }
        reason += fmt::format(", evened out since it would pad the array by more than {}%", limit);
    }
    return {chunks, reason};
}

/// For an array with no steps.
Chunking by_hints(const Shape& shape, Type type, const ChunkHints& hints) {
    const Array array{shape, size_of(type)};
    if (shape.cells() > INT64_MAX / array.cell_bytes) {
        fail(ErrorCode::invalid_argument, "the size of {} cells of {} overflows", to_string(shape),
             to_string(type));
    }
    if (!hints.block.empty()) {
        check_lengths("block hint", hints.block, shape);
    }
    const ChunkSize& size = hints.size;
    if (shape.empty() || shape.cells() == 0) {
        return {{}, shape.empty() ? "contiguous: a scalar" : "contiguous: the array is empty"};
    }
    if (size.edge || !size.shape.empty()) {
        return as_asked(array, size.edge ? array.cube(*size.edge) : size.shape,
                        "the size that was asked for");
    }
    if (size.rule == ChunkRule::contiguous) {
        return {{}, "contiguous, as asked for"};
    }
    if (size.rule != ChunkRule::automatic && shape.size() == 2) {
        return by_named_rule(array, size.rule, hints.transitions);
    }
    if (hints.block.empty()) {
        return by_size(array, hints.compressed);
    }
    if (const auto chunking = by_block(array, hints.block)) {
        return *chunking;
    }
    Chunking chunking = by_size(array, hints.compressed);
    chunking.reason += "; the block hint would make chunks too large or too many";
    return chunking;
}

/// The same for an array that cannot be stored contiguously.
Chunking always_chunked(const Shape& shape, Type type, ChunkHints hints, std::string_view why) {
    if (hints.size.rule == ChunkRule::contiguous) {
        hints.size = {};
    }
    Chunking chunking = by_hints(shape, type, hints);
    if (chunking.chunks.empty()) {
        chunking = {shape, fmt::format("one chunk, since {} need chunks", why)};
        for (std::size_t d = 0; d < shape.size(); ++d) {
            chunking.chunks[d] = std::max<std::size_t>(shape[d], 1);
        }
    }
    return chunking;
}

Chunking by_step(const Shape& shape, Type type, ChunkHints hints) {
    std::size_t steps = 1;
    const bool asked = hints.size.shape.size() == shape.size();
    if (asked) {
        check_lengths("chunk shape", hints.size.shape, shape);
        steps = hints.size.shape[0];
        hints.size.shape = detail::without_first(hints.size.shape);
    }
    if (hints.block.size() == shape.size()) {
        hints.block = detail::without_first(hints.block);
    }
    const auto [chunks, reason] = always_chunked(detail::without_first(shape), type, hints, "steps");
    if (const std::size_t bytes = detail::without_first(shape).cells() * size_of(type);
        !asked && bytes > 0 &&
        bytes <= (hints.compressed ? series_chunk_bytes / 4 : detail::tiny_step_bytes)) {
        steps = series_chunk_bytes / bytes;
    }
    while (!asked && shape[0] / steps > small_chunks_limit && 2 * steps * chunks.cells() <= default_cells) {
        steps *= 2;
    }
    const Shape all = detail::with_first(steps, chunks);
    check_fits({shape, size_of(type)}, all);
    return {all, fmt::format("{} a chunk; in a step, {}",
                             steps == 1 ? "one step" : fmt::format("{} steps", steps), reason)};
}

/// Nothing is clipped to the present length, which says little of the final one.
Chunking by_rows(const Shape& shape, Type type, const ChunkHints& hints) {
    const Shape row = detail::without_first(shape);
    const Array array{shape, size_of(type)};
    Shape chunks = hints.size.edge ? array.cube(*hints.size.edge) : hints.size.shape;
    const bool asked = !chunks.empty();
    if (asked) {
        check_lengths("chunk shape", chunks, shape);
    } else {
        chunks = detail::with_first(1, always_chunked(row, type, {}, "rows").chunks);
        const std::size_t row_bytes = chunks.cells() * size_of(type);
        const std::size_t rows = std::max(hints.block.empty() ? 0 : hints.block[0], shape[0]);
        chunks[0] = std::max<std::size_t>(
            std::clamp(rows, series_chunk_bytes / row_bytes, growing_chunk_bytes / row_bytes), 1);
    }
    for (std::size_t d = 1; d < shape.size(); ++d) {
        chunks[d] = std::clamp<std::size_t>(shape[d], 1, chunks[d]);
    }
    check_fits(array, chunks);
    return {chunks, asked ? "the size that was asked for"
                          : "a growing array gets the rows of a block, from 4 to 256 KiB"};
}

}  // namespace

Chunking choose_chunks(const Shape& shape, Type type, const ChunkHints& hints) {
    if (hints.stepped && !shape.empty()) {
        return by_step(shape, type, hints);
    }
    if (hints.growing && !shape.empty()) {
        return by_rows(shape, type, hints);
    }
    if (hints.compressed && !shape.empty() && shape.cells() > 0) {
        return always_chunked(shape, type, hints, "compressed arrays");
    }
    return by_hints(shape, type, hints);
}

}  // namespace slabio
