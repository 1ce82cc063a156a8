#pragma once

#include <memory>
#include <string>
#include <vector>

#include <slabio/schema.hpp>
#include <slabio/settings.hpp>

#include "comm/info.hpp"
#include "formats/address_map.hpp"
#include "formats/patch.hpp"
#include "transport/transport.hpp"

namespace slabio::detail {

/// The metadata of a file that is being written, open in its format's library on rank 0 alone.
///
/// The library changes it in memory. What comes out is the addresses that the ranks write values to, and
/// patches, which the caller commits when it is safe to. Variables have the numbers of the request.
class MetadataEditor {
public:
    struct Request {
        struct Variable : AnyVariable {
            bool has_steps = false;
        };

        std::shared_ptr<PosixFile> file;
        PosixTransport* transport;  ///< to that file
        Hints hints;
        std::vector<Variable> variables;
        std::string unlimited;  ///< the dimension of the steps
        std::size_t compressed_variables = 0;
    };

    /// What became of a compressed chunk.
    struct Placed {
        ChunkRun place;
        /// It replaces one that a patch has named. The next patch must be carried out before anything but
        /// `hold` puts bytes where that was.
        bool replaces = false;
        /// It lies on such a place, so its bytes must go to `hold`.
        bool is_held = false;
    };

    MetadataEditor() = default;
    virtual ~MetadataEditor() = default;
    MetadataEditor(const MetadataEditor&) = delete;
    MetadataEditor& operator=(const MetadataEditor&) = delete;

    [[nodiscard]] virtual StoredForm form(std::size_t variable) = 0;
    /// Adds the places of the chunks under `cells` to `runs`, leaving out those that have none.
    virtual void locate(std::size_t variable, const Box& cells, std::vector<ChunkRun>& runs) = 0;
    /// Where the space ends that has been given out. The file must be made that long.
    [[nodiscard]] virtual std::size_t end() = 0;

    /// Afterwards there are at least `steps`, whose chunks have their places unless they are compressed.
    virtual void grow(std::size_t steps) = 0;
    /// Gives the compressed chunk that holds `cell` a place of `bytes`.
    virtual Placed place(std::size_t variable, const Shape& cell, std::size_t bytes) = 0;
    /// Makes bytes a part of the next patch.
    virtual void hold(std::size_t address, ByteSpan bytes) = 0;

    /// The changes since the last call; empty if there are none. If it `only_adds_steps`, nobody will read
    /// the compressed chunks of those before the next patch.
    virtual Patch take_patch(bool only_adds_steps) = 0;
    /// The file now has the first `count` patches that were not empty.
    virtual void note_carried_out(std::size_t count) = 0;
};

std::unique_ptr<MetadataEditor> open_editor(Format format, const MetadataEditor::Request& request);

/// Passes whole chunks through a variable's filters, on any rank.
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
