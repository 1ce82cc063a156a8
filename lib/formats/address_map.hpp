#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include <slabio/shape.hpp>

#include "support/bytes.hpp"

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

    [[nodiscard]] bool is_compressed() const { return !filters.empty(); }
    [[nodiscard]] std::size_t chunk_bytes() const { return chunk.cells() * cell_bytes; }
    /// The chunk that holds a cell: its place in the C order of the chunks, and its cells with the padding.
    [[nodiscard]] std::size_t chunk_number(const Shape& cell) const;
    [[nodiscard]] Box chunk_box(const Shape& cell) const;
};

void encode(Encoder& encoder, const StoredForm& form);
StoredForm decode_stored_form(Decoder& decoder);

/// Chunks of one variable that follow one another at equal distances in the file. It travels between ranks as
/// it is.
struct ChunkRun {
    std::uint64_t variable;
    std::uint64_t first;  ///< the first one's number
    std::uint64_t address;
    std::uint64_t count = 1;
    std::uint64_t stride = 0;
    std::uint64_t compressed_bytes = 0;  ///< a compressed chunk is a run by itself

    /// Takes in `next` if that goes on where this one ends.
    bool absorb(const ChunkRun& next);
};

/// Adds a run to a list, as a part of the last one if it can be.
void append(std::vector<ChunkRun>& runs, const ChunkRun& run);
void encode(Encoder& encoder, const std::vector<ChunkRun>& runs);
std::vector<ChunkRun> decode_chunk_runs(Decoder& decoder);

/// Where each chunk is in the file. Regular placements take one entry, however many chunks they have.
class AddressMap {
public:
    explicit AddressMap(std::size_t variables = 0) : runs_(variables) {}
    void add_variable() { runs_.emplace_back(); }

    /// Replaces an earlier place of a compressed chunk. Other chunks never move.
    void add(const ChunkRun& run);
    /// The one chunk as a run; nothing if it has no place.
    [[nodiscard]] std::optional<ChunkRun> find(std::size_t variable, std::size_t chunk) const;

private:
    std::vector<std::map<std::size_t, ChunkRun>> runs_;  ///< by variable and first chunk
};

}  // namespace slabio::detail
