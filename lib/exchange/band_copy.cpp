#include "exchange/band_copy.hpp"

#include "stats/host/scan.hpp"
#include "support/bulk_copy.hpp"

namespace slabio::detail {
namespace {

/// A smaller piece stays in the cache from one pass to the next.
constexpr std::size_t least_banded_bytes = 2 * mebibyte;

/// Copies the cells that two frames have in common.
void stream_common_cells(const ConstCells& from, const Cells& to) {
    const Box part = intersection(from.frame, to.frame);
    const std::size_t row =
        std::min(run_length(part.count, from.frame.count), run_length(part.count, to.frame.count));
    // The rows along the last dimension outside them lie at equal distances.
    std::size_t outer = part.count.size();
    for (std::size_t cells = 1; outer > 0 && cells * part.count[outer - 1] <= row;) {
        cells *= part.count[--outer];
    }
    const std::size_t rows = outer > 0 ? part.count[--outer] : 1;
    const auto stride_in = [&](const Box& frame) {
        std::size_t bytes = from.cell_bytes;
        for (std::size_t d = outer + 1; d < frame.count.size(); ++d) {
            bytes *= frame.count[d];
        }
        return bytes;
    };
    Shape cell = part.start;
    do {
        stream_rows(from.data + offset_in(from.frame, cell) * from.cell_bytes, stride_in(from.frame),
                    to.data + offset_in(to.frame, cell) * to.cell_bytes, stride_in(to.frame), rows,
                    row * to.cell_bytes, stats::stretch_bytes);
    } while (advance(cell, part, outer));
}

}  // namespace

bool is_copied_in_bands(const Piece& piece, const Layout& layout) {
    constexpr std::size_t least_row_bytes = 256;
    return piece.memory.bytes >= least_banded_bytes && piece.region.is_box() && !piece.map && !piece.device &&
           !piece.loan && !layout.compressed &&
           std::min(piece.region.box.count[piece.region.box.count.size() - 1],
                    layout.tiling.tile_shape()[piece.region.box.count.size() - 1]) *
                   layout.cell_bytes() >=
               least_row_bytes;
}

void for_each_band(const Piece& piece, const Tiling& tiling, const std::function<void(Piece)>& visit) {
    const Box& all = piece.region.box;
    std::size_t d = 0;
    while (d + 1 < all.count.size() && all.count[d] == 1) {
        ++d;
    }
    for (Box box = all; box.start[d] < end_of(all, d); box.start[d] += box.count[d]) {
        box.count[d] =
            std::min(end_of(all, d), end_of(tiling.box(tiling.tile_of(box.start)), d)) - box.start[d];
        Piece band = piece.part(box);
        band.passage = piece.passage;
        visit(std::move(band));
    }
}

void copy_band(const Piece& band, std::span<const Cells> targets, Scratch& scratch, Profile& profile) {
    const auto copying = profile.copying(band.memory.bytes);
    const std::size_t cell_bytes = band.cell_bytes();
    std::size_t done = 0;
    for_each_slab(band.region.box, stats::stretch_bytes / cell_bytes, [&](const Box& slab) {
        const Memory stretch = slice(band.memory, done, slab.cells() * cell_bytes);
        done += stretch.bytes;
        const std::byte* values = contiguous(stretch);
        if (values == nullptr) {
            std::byte* room = scratch.get(stats::stretch_bytes);
            gather(stretch, room);
            values = room;
        }
        for (const Cells& target : targets) {
            if (overlap(slab, target.frame)) {
                stream_common_cells({values, slab, cell_bytes}, target);
            }
        }
        band.passage->pass(memory_at(values, stretch.bytes), nullptr);
    });
    finish_streaming();
}

}  // namespace slabio::detail
