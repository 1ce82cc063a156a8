#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include <algorithm>
#include <slabio/shape.hpp>

#include "geometry/boxes.hpp"
#include "support/bytes.hpp"
#include "support/message.hpp"

namespace slabio::detail {

/// An HDF5 filter, as a dataset has it.
struct FilterStep {
    unsigned id;
    std::vector<unsigned> parameters;

    friend bool operator==(const FilterStep&, const FilterStep&) = default;
};

/// How a variable's values lie in the file: in chunks, each in C order. A contiguous array is one chunk, or
/// in CDF-5 one for each step. A chunk that juts out of its array has padding there.
struct StoredForm {
    Shape shape;  ///< its first length is never looked at, since it may grow
    Shape chunk;
    std::size_t cell_bytes = 0;
    std::size_t swapped_bytes = 0;  ///< the size of its numbers if they are big-endian, or else 0
    std::vector<FilterStep> filters{};
    std::size_t element_bytes = 0;  ///< as the filters take them, which may be half of a complex cell

    /// Its chunks have their places from when the array has their cells, and nothing fills them. Any other
    /// enters the file's index only once it is written, and reads as the fill value until then.
    bool is_early = false;

    [[nodiscard]] bool is_compressed() const { return !filters.empty(); }
    [[nodiscard]] std::size_t chunk_bytes() const { return chunk.cells() * cell_bytes; }
    /// The chunk that holds a cell: its place in the C order of the chunks, and its cells with the padding.
    [[nodiscard]] std::size_t chunk_number(const Shape& cell) const;
    [[nodiscard]] Box chunk_box(const Shape& cell) const;
    [[nodiscard]] Box chunk_box(std::size_t number) const;
    /// How many chunks have cells in the first `rows` of the first dimension; of a scalar, one.
    [[nodiscard]] std::size_t chunks_in(std::size_t rows) const;
};

template <>
inline constexpr auto members_of<FilterStep> = std::tuple(&FilterStep::id, &FilterStep::parameters);
template <>
inline constexpr auto members_of<StoredForm> = std::tuple(&StoredForm::shape, &StoredForm::chunk,
                                                          &StoredForm::cell_bytes, &StoredForm::swapped_bytes,
                                                          &StoredForm::filters, &StoredForm::element_bytes,
                                                          &StoredForm::is_early);

/// Chunks of one variable that follow one another at equal distances in the file. It travels between ranks as
/// it is.
struct ChunkRun {
    std::uint64_t variable;
    std::uint64_t first;  ///< the first one's number
    std::uint64_t address;
    std::uint64_t count = 1;
    std::uint64_t stride = 0;
    std::uint64_t compressed_bytes = 0;  ///< a compressed chunk is a run by itself

    /// Of a compressed chunk: of two places that it has had, the one with the greater serial is the later.
    std::uint64_t serial = 0;

    /// Takes in `next` if that goes on where this one ends.
    bool absorb(const ChunkRun& next);
    /// The `length` chunks from the one with this number on.
    [[nodiscard]] ChunkRun part(std::size_t chunk, std::size_t length = 1) const {
        return {variable,         chunk, address + (chunk - first) * stride, length, stride,
                compressed_bytes, serial};
    }
    /// Where its last chunk in the file ends, if a plain one has `chunk_bytes`.
    [[nodiscard]] std::size_t end(std::size_t chunk_bytes) const {
        return std::max(address, part(first + count - 1).address) +
               (compressed_bytes > 0 ? compressed_bytes : chunk_bytes);
    }
    friend bool operator==(const ChunkRun&, const ChunkRun&) = default;
};

/// Adds a run to a list, as a part of the last one if it can be.
void append(std::vector<ChunkRun>& runs, const ChunkRun& run);
using ChunkRuns = std::vector<ChunkRun>;

/// Where each chunk is in the file. Regular placements take one entry, however many chunks they have.
class AddressMap {
public:
    /// A compressed chunk keeps the later of two places, and this returns the other. Plain chunks never move,
    /// so of those it takes only the ones that have no place yet.
    std::optional<ChunkRun> add(const ChunkRun& run);
    /// The run that has a chunk; null if it has no place.
    [[nodiscard]] const ChunkRun* run_of(std::size_t variable, std::size_t chunk) const;
    /// The one chunk as a run.
    [[nodiscard]] std::optional<ChunkRun> find(std::size_t variable, std::size_t chunk) const;
    /// The numbers, among some, of the chunks that have no place.
    [[nodiscard]] std::vector<Run> gaps(std::size_t variable, Run chunks) const;
    [[nodiscard]] bool has_any(std::size_t variable) const {
        const auto first = runs_.lower_bound({variable, 0});
        return first != runs_.end() && first->first.first == variable;
    }
    [[nodiscard]] bool empty() const { return runs_.empty(); }
    [[nodiscard]] std::vector<ChunkRun> runs() const;

private:
    std::map<std::pair<std::size_t, std::size_t>, ChunkRun> runs_;  ///< by variable and first chunk
};

}  // namespace slabio::detail
