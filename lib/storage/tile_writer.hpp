#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/chunk_codec.hpp"
#include "formats/chunk_reading.hpp"
#include "geometry/mask.hpp"
#include "geometry/tiling.hpp"
#include "journal/value_log.hpp"
#include "slabio/schema.hpp"
#include "support/profile.hpp"
#include "transport/transport.hpp"

namespace slabio::detail {

/// All that it takes to write a variable's tiles. It never changes, so that I/O threads can share it.
struct StoredVariable {
    std::string name;
    StoredForm form;
    Tiling tiling;
    Triangle triangle;
    Bytes fill_cell;  ///< for the cells that nobody writes; a part of a cell stands for its repeats
    bool is_filled;   ///< a tile's first write gives all its other cells that value
    /// Cells that nobody has written keep what the file has there, which may be an earlier run's fill value.
    bool keeps_holes = false;
};

/// What is to become of one tile.
struct TileWork {
    enum class Kind {
        write,        ///< its parcels; the tile is the writer's alone, or they are all of it
        fill,         ///< all cells that are not stored get the fill value
        fill_wanted,  ///< the same, but only within its triangle
        part,         ///< just its parcels' cells, since another rank may be writing the rest
        preview,      ///< the same, but they are not recorded, and will be written again
    };

    std::shared_ptr<const StoredVariable> variable;
    Box box;
    Kind kind = Kind::write;
    std::optional<ChunkRun> place{};      ///< of its chunk
    std::vector<Region> stored{};         ///< has the cells that the file holds
    std::vector<SharedBundle> evicted{};  ///< parcels that come before the others
    std::vector<Parcel> parcels{};
    bool is_covered = false;  ///< by those

    [[nodiscard]] bool is_partial() const { return kind == Kind::part || kind == Kind::preview; }
    /// The box, with as much of the chunk's padding as makes it one run of the file.
    [[nodiscard]] Box frame() const;
    /// Of a plain one: where that is.
    [[nodiscard]] Run bytes() const;
    /// Of all its parcels, the evicted ones first.
    [[nodiscard]] std::vector<Record> records(const PosixFile& journal, const RecordedTable& table) const;
};

/// Merges the parcels of tiles, and writes or compresses them. For one thread at a time.
class TileWriter {
public:
    using Write = std::function<void(std::size_t address, ByteSpan bytes)>;

    /// It reads what is evicted from `journal`. All references outlive this.
    TileWriter(const PosixFile& journal, const RecordedTable& table, IoTotals& totals)
        : journal_(journal), table_(table), totals_(totals) {}

    /// Plain tiles, by their addresses. Those that lie end to end share a write. Gives each one's records.
    std::vector<std::vector<Record>> write(std::span<const TileWork> tiles, ByteTransport& file,
                                           const Write& write);
    /// A compressed tile as it is to be stored. Adds its records to `records`.
    Bytes pack(const TileWork& tile, ByteTransport& file, std::vector<Record>& records);

private:
    void write_tile(const TileWork& tile, std::span<const Record> records);
    void write_parts(const TileWork& tile, const Mask& changed, bool has_stored);
    std::byte* room_for(Run bytes);
    void flush();
    void send(std::size_t address, ByteSpan bytes);
    void read_back(const TileWork& tile, const Cells& cells, Run run);
    void merge(const TileWork& tile, const Cells& cells) const;

    const PosixFile& journal_;
    const RecordedTable& table_;
    IoTotals& totals_;
    ByteTransport* file_ = nullptr;  ///< to read what is stored
    const Write* write_ = nullptr;
    SharedBytes pages_;  ///< in which bytes lie as they do in the file's
    Run waiting_{};      ///< the bytes of the file that are ready there
    Scratch chunk_;
    ChunkPacker packer_;
    PlacedChunkReader reader_;
    std::unique_ptr<ChunkCompressor> compressor_;
};

/// No tile but a compressed chunk is larger, which bounds every write and the memory for merging.
inline constexpr std::size_t tile_bytes_limit = 4 * mebibyte;

}  // namespace slabio::detail
