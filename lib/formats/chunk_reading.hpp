#pragma once

#include <functional>

#include "formats/address_map.hpp"
#include "formats/metadata_editor.hpp"
#include "geometry/cells.hpp"

namespace slabio::detail {

/// Reads chunks whose places are known, whether or not the file's metadata names them. For one thread at a
/// time.
class PlacedChunkReader {
public:
    using ReadBytes = std::function<void(std::size_t address, std::span<std::byte> bytes)>;

    /// Copies a box of the chunk at `place` to `to`. Filters that only HDF5 has are run by that, so on the
    /// program's thread alone.
    void read(const ReadBytes& file, const StoredForm& form, const ChunkRun& place, const Box& box,
              const Cells& to);

private:
    Scratch stored_;
    Scratch cells_;
    std::unique_ptr<ChunkCompressor> compressor_;
};

}  // namespace slabio::detail
