#include "formats/chunk_reading.hpp"

#include "formats/chunk_codec.hpp"
#include "geometry/tiling.hpp"
#include "support/bulk_copy.hpp"

namespace slabio::detail {

void PlacedChunkReader::read(const ReadBytes& file, const StoredForm& form, const ChunkRun& place,
                             const Box& box, const Cells& to) {
    const Box chunk = form.chunk_box(box.start);
    const auto bring = [&](const Box& frame, const Box& part, const auto& fetch) {
        const std::size_t bytes = frame.cells() * form.cell_bytes;
        std::byte* cells = frame == to.frame ? to.data : cells_.get(bytes);
        fetch(std::span(cells, bytes));
        swap_bytes({cells, bytes}, form.swapped_bytes);
        if (cells != to.data) {
            copy_cells({cells, frame, form.cell_bytes}, to, part);
        }
    };
    if (!form.is_compressed()) {
        const Box around = slab_around(chunk, offset_in(chunk, box.start), offset_in(chunk, last_cell(box)));
        for_each_slab(around, 4 * mebibyte / form.cell_bytes, [&](const Box& slab) {
            if (overlap(slab, box)) {
                bring(slab, intersection(slab, box), [&](std::span<std::byte> cells) {
                    file(place.address + offset_in(chunk, slab.start) * form.cell_bytes, cells);
                });
            }
        });
        return;
    }
    const std::span stored(stored_.get(place.compressed_bytes), place.compressed_bytes);
    file(place.address, stored);
    bring(chunk, box, [&](std::span<std::byte> cells) {
        if (Scratch shuffled; has_own_codec(form.filters)) {
            unpack_chunk(form.filters, stored, cells, shuffled);
        } else {
            (compressor_ ? compressor_ : compressor_ = make_compressor())
                ->decompress(form, stored, cells.data());
        }
    });
}

}  // namespace slabio::detail
