#include "storage/tile_writer.hpp"

#include <algorithm>

#include "geometry/tile_buffer.hpp"
#include "geometry/triangle.hpp"
#include "support/bulk_copy.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// A write of its own takes about as long as reading and writing a gap of this size.
constexpr std::size_t longest_gap_bytes = 32 * kibibyte;
/// From this size on, a write is worth no joining to others.
constexpr std::size_t long_write_bytes = 512 * kibibyte;

void fill_run(const TileWork& tile, const Cells& cells, Run run) {
    const Bytes& cell = tile.variable->fill_cell;
    repeat(cell.data(), cell.size(), cells.data + run.start * cells.cell_bytes,
           run.length * cells.cell_bytes);
}

/// Those cells of the frame that are not stored.
Mask holes_of(const TileWork& tile, const Box& frame) {
    Mask holes(frame);
    if (tile.kind == TileWork::Kind::fill_wanted && tile.variable->triangle != Triangle::none) {
        for (std::size_t row = tile.box.start[0]; row < end_of(tile.box, 0); ++row) {
            if (const Box part = row_in(tile.variable->triangle, tile.box, row); part.cells() > 0) {
                holes.add({part});
            }
        }
    } else {
        holes.add({frame});
    }
    for (const Region& region : tile.stored) {
        holes.remove(region);
    }
    return holes;
}

bool fills(const TileWork& tile) {
    return tile.kind == TileWork::Kind::fill || tile.kind == TileWork::Kind::fill_wanted;
}

}  // namespace

Box TileWork::frame() const {
    const Box chunk = variable->form.chunk_box(box.start);
    return variable->form.is_compressed()
               ? chunk
               : slab_around(chunk, offset_in(chunk, box.start), offset_in(chunk, last_cell(box)));
}

Run TileWork::bytes() const {
    const StoredForm& form = variable->form;
    const Box cells = frame();
    return {place.value().address + offset_in(form.chunk_box(box.start), cells.start) * form.cell_bytes,
            cells.cells() * form.cell_bytes};
}

std::vector<Record> TileWork::records(const PosixFile& journal, const RecordedTable& table) const {
    std::vector<Record> all;
    for (const SharedBundle& bundle : evicted) {
        std::ranges::move(bundle->records(journal, table), std::back_inserter(all));
    }
    std::ranges::transform(parcels, std::back_inserter(all), &Parcel::record);
    return all;
}

void TileWriter::merge(const TileWork& tile, const Cells& cells) const {
    const auto lay_over = [&](const Parcel& parcel) {
        scatter_into_tile(parcel.values.get(), parcel.record.region(), cells);
    };
    for (const SharedBundle& bundle : tile.evicted) {
        std::ranges::for_each(bundle->parcels(journal_, table_), lay_over);
    }
    std::ranges::for_each(tile.parcels, lay_over);
}

void TileWriter::send(std::size_t address, ByteSpan bytes) {
    ++totals_.write_calls;
    totals_.written += bytes.size();
    (*write_)(address, bytes);
}

void TileWriter::flush() {
    if (const Run bytes = std::exchange(waiting_, {}); bytes.length > 0) {
        send(bytes.start, {pages_.get() + bytes.start % system_page_bytes(), bytes.length});
    }
}

/// Behind what waits, if it goes on from there.
std::byte* TileWriter::room_for(Run bytes) {
    if (!pages_) {
        pages_ = Arena(tile_bytes_limit + system_page_bytes()).take(tile_bytes_limit + system_page_bytes());
    }
    if (bytes.start != waiting_.start + waiting_.length ||
        waiting_.length + bytes.length > tile_bytes_limit) {
        flush();
        waiting_.start = bytes.start;
    }
    return pages_.get() + waiting_.start % system_page_bytes() + waiting_.length;
}

void TileWriter::read_back(const TileWork& tile, const Cells& cells, Run run) {
    const std::span bytes(cells.data + run.start * cells.cell_bytes, run.length * cells.cell_bytes);
    file_->read(tile.bytes().start + run.start * cells.cell_bytes, bytes);
    swap_bytes(bytes, tile.variable->form.swapped_bytes);
    totals_.read_back += bytes.size();
}

void TileWriter::write_tile(const TileWork& tile, std::span<const Record> records) {
    const StoredForm& form = tile.variable->form;
    const Run bytes = tile.bytes();
    const Box frame = tile.frame();
    if (tile.evicted.empty() && tile.parcels.size() == 1 && tile.parcels[0].bytes == bytes.length &&
        bytes.length >= long_write_bytes && tile.kind == TileWork::Kind::write) {
        const std::span values(tile.parcels[0].values.get(), bytes.length);
        flush();
        swap_bytes(values, form.swapped_bytes);
        send(bytes.start, values);
        return;
    }
    if (!tile.is_covered) {
        const Mask holes = holes_of(tile, frame);
        const bool has_stored = tile.variable->keeps_holes || tile.kind == TileWork::Kind::fill_wanted ||
                                holes.count() < frame.cells();
        if (has_stored || tile.is_partial() || !(fills(tile) || tile.variable->is_filled)) {
            Mask changed = fills(tile) ? holes : Mask(frame);
            std::ranges::for_each(records, [&](const Record& record) { changed.add(record.region()); });
            write_parts(tile, changed, has_stored);
            return;
        }
    }
    const Cells cells{room_for(bytes), frame, form.cell_bytes};
    if (!tile.is_covered || frame != tile.box) {
        fill_run(tile, cells, {0, frame.cells()});
    }
    merge(tile, cells);
    swap_bytes({cells.data, bytes.length}, form.swapped_bytes);
    waiting_.length += bytes.length;
}

/// Short gaps between the `changed` cells are written too, with what the file has there.
void TileWriter::write_parts(const TileWork& tile, const Mask& changed, bool has_stored) {
    flush();
    const Run bytes = tile.bytes();
    const Cells cells{room_for(bytes), tile.frame(), tile.variable->form.cell_bytes};
    const std::size_t longest_gap = tile.is_partial() ? 0 : longest_gap_bytes / cells.cell_bytes;
    std::vector<std::pair<Run, bool>> parts;  // each with whether it has gaps
    changed.for_each_run([&](const Run& run) {
        if (parts.empty() || run.start > parts.back().first.start + parts.back().first.length + longest_gap) {
            parts.emplace_back(run, false);
        } else {
            parts.back() = {{parts.back().first.start, run.start + run.length - parts.back().first.start},
                            true};
        }
    });
    for (const auto& [run, has_gaps] : parts) {
        if (has_gaps) {
            has_stored ? read_back(tile, cells, run) : fill_run(tile, cells, run);
        }
    }
    if (fills(tile)) {
        changed.for_each_run([&](const Run& run) { fill_run(tile, cells, run); });
    }
    merge(tile, cells);
    for (const auto& [run, has_gaps] : parts) {
        const std::span values(cells.data + run.start * cells.cell_bytes, run.length * cells.cell_bytes);
        swap_bytes(values, tile.variable->form.swapped_bytes);
        send(bytes.start + run.start * cells.cell_bytes, values);
    }
}

std::vector<std::vector<Record>> TileWriter::write(std::span<const TileWork> tiles, ByteTransport& file,
                                                   const Write& write) {
    file_ = &file;
    write_ = &write;
    waiting_ = {};
    std::vector<std::vector<Record>> records;
    for (const TileWork& tile : tiles) {
        try {
            write_tile(tile, records.emplace_back(tile.records(journal_, table_)));
            if (&tile == &tiles.back()) {
                flush();
            }
        } catch (const Error&) {
            throw current_error(
                fmt::format("cannot write box {} of \"{}\"", to_string(tile.box), tile.variable->name));
        }
    }
    return records;
}

Bytes TileWriter::pack(const TileWork& tile, ByteTransport& file, std::vector<Record>& records) {
    return at(fmt::format("cannot compress \"{}\"", tile.variable->name), [&] {
        const StoredForm& form = tile.variable->form;
        const std::size_t bytes = form.chunk_bytes();
        const Cells cells{chunk_.get(packed_bytes_bound(bytes)), tile.frame(), form.cell_bytes};
        const bool reads = !tile.is_covered && !tile.stored.empty() && tile.place;
        if (reads) {
            reader_.read([&](std::size_t address, std::span<std::byte> room) { file.read(address, room); },
                         form, *tile.place, cells.frame, cells);
            totals_.read_back += bytes;
        }
        if (reads && fills(tile)) {
            holes_of(tile, cells.frame).for_each_run([&](const Run& run) { fill_run(tile, cells, run); });
        } else if (!reads && (!tile.is_covered || cells.frame != tile.box)) {
            fill_run(tile, cells, {0, cells.frame.cells()});
        }
        merge(tile, cells);
        records = tile.records(journal_, table_);
        swap_bytes({cells.data, bytes}, form.swapped_bytes);
        if (has_own_codec(form.filters)) {
            return Bytes(cells.data, cells.data + packer_.pack(form.filters, cells.data, bytes));
        }
        return (compressor_ ? compressor_ : compressor_ = make_compressor())->compress(form, cells.data);
    });
}

}  // namespace slabio::detail
