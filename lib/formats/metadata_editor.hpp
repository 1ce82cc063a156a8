#pragma once

#include <memory>
#include <string>
#include <vector>

#include <slabio/schema.hpp>
#include <slabio/settings.hpp>

#include "comm/info.hpp"
#include "formats/address_map.hpp"
#include "formats/backend.hpp"
#include "formats/patch.hpp"
#include "transport/transport.hpp"

namespace slabio::detail {

/// The metadata of a file that is being written, open in its format's library on rank 0 alone.
///
/// The library changes it in memory. What comes out is room that the ranks write values to, and
/// patches, which the caller commits when it is safe to. Variables are numbered as they are added.
class MetadataEditor {
public:
    struct Request {
        std::shared_ptr<PosixFile> file;
        PosixTransport* transport;  ///< to that file
        Hints hints;
        bool is_coherent = true;
        std::size_t changing_variables = 0;  ///< those that grow or are compressed
    };

    MetadataEditor() = default;
    virtual ~MetadataEditor() = default;
    MetadataEditor(const MetadataEditor&) = delete;
    MetadataEditor& operator=(const MetadataEditor&) = delete;

    /// Takes in a variable that the file has.
    virtual StoredForm add(const AnyVariable& variable, bool grows) = 0;
    /// Adds the places of the chunks that the file has, in a variable's first `rows`, to `runs`.
    virtual void locate(std::size_t variable, std::size_t rows, std::vector<ChunkRun>& runs) = 0;
    /// Room for some plain chunks, by their numbers, which the metadata does not name yet.
    virtual ChunkRun reserve(std::size_t variable, Run chunks) = 0;
    /// The same for compressed ones. Returns its address.
    virtual std::size_t reserve(std::size_t bytes) = 0;
    /// Where the space ends that has been given out. The file must be made that long.
    [[nodiscard]] virtual std::size_t end() = 0;
    /// The same, as the patches so far tell it to other programs.
    [[nodiscard]] virtual std::size_t declared_end() { return end(); }
    /// How much of the file's start other programs can rewrite without changing the file's size.
    [[nodiscard]] virtual std::size_t header_bytes() const { return 0; }

    /// Throws, and changes nothing, if `define` would meet a name that is in use, or a limit of the format.
    virtual void check(const Blueprint& blueprint) = 0;
    /// False if it takes `move_values` in place of `define`.
    virtual bool has_room_for(const Blueprint& /*blueprint*/) { return true; }
    /// Dimensions that grow start empty.
    virtual void define(const Blueprint& blueprint) = 0;
    /// Stores `id` in the file where no patch will touch it, and gives its offset; 0 if there is no such
    /// place.
    virtual std::size_t add_anchor(std::uint64_t id) = 0;
    /// Afterwards a dimension, and these variables of it, are at least so long. The chunks that an early
    /// variable gains are where the `places` say.
    virtual void grow(const std::string& dimension, std::span<const std::size_t> variables,
                      std::size_t length, const AddressMap& places) = 0;
    /// Afterwards all that has the dimension is at most so long. These variables lose each chunk that reaches
    /// beyond that, and may be shorter by it until the next `grow`. The chunks' room stays the caller's.
    virtual void shorten(const std::string& dimension, std::span<const std::size_t> variables,
                         std::size_t length) = 0;
    /// Enters chunks that have been written into their variable's index, in the place of any that it has.
    virtual void enter(const ChunkRun& chunks) = 0;

    /// The changes since the last call; empty if there are none.
    virtual Patch take_patch() = 0;
    /// The file now has the first `count` patches that were not empty.
    virtual void note_carried_out(std::size_t count) = 0;
};

std::unique_ptr<MetadataEditor> open_editor(Format format, const MetadataEditor::Request& request);

/// Has HDF5 pass whole chunks through filters that chunk_codec.hpp lacks, on any rank.
class ChunkCompressor {
public:
    ChunkCompressor() = default;
    virtual ~ChunkCompressor() = default;
    ChunkCompressor(const ChunkCompressor&) = delete;
    ChunkCompressor& operator=(const ChunkCompressor&) = delete;

    [[nodiscard]] virtual Bytes compress(const StoredForm& form, const std::byte* chunk) = 0;
    virtual void decompress(const StoredForm& form, ByteSpan stored, std::byte* chunk) = 0;
};

std::unique_ptr<ChunkCompressor> make_compressor();

}  // namespace slabio::detail
