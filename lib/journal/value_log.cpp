#include "journal/value_log.hpp"

#include <algorithm>

#include "geometry/tile_buffer.hpp"
#include "support/checksum.hpp"
#include "support/fail.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {
namespace {

/// Calls `visit(offset in the journal, offset in those bytes, size)` for some of a bundle's bytes.
template <class Visit>
void for_each_stretch_of(const Bundle& bundle, Run bytes, Visit visit) {
    std::size_t before = 0;
    for (const Run& stretch : bundle.stretches) {
        const std::size_t begin = std::max(before, bytes.start);
        const std::size_t end = std::min(before + stretch.length, bytes.start + bytes.length);
        if (begin < end) {
            visit(stretch.start + (begin - before), begin - bytes.start, end - begin);
        }
        before += stretch.length;
    }
}

void read_part(const Bundle& bundle, const PosixFile& journal, Run bytes, std::byte* to) {
    for_each_stretch_of(bundle, bytes, [&](std::size_t offset, std::size_t done, std::size_t size) {
        journal.read_or_zeros(offset, {to + done, size});
    });
}

/// Small values are collected, so that they share a write.
void write_bundle(Bundle& bundle, PosixFile& journal, std::span<const Parcel> parcels, ByteSpan records) {
    constexpr std::size_t enough = 256 * kibibyte;
    RunningChecksum sum;
    std::size_t written = 0;
    const auto write = [&](ByteSpan bytes) {
        sum.add(bytes);
        for_each_stretch_of(bundle, {written, bytes.size()},
                            [&](std::size_t offset, std::size_t done, std::size_t size) {
                                journal.write(offset, bytes.subspan(done, size));
                            });
        written += bytes.size();
    };
    Encoder collected;
    for (const Parcel& parcel : parcels) {
        if (collected.size() + parcel.bytes > enough) {
            write(collected.take());
        }
        const ByteSpan values(parcel.values.get(), parcel.bytes);
        parcel.bytes > enough / 4 && collected.size() == 0 ? write(values) : collected.raw(values);
    }
    collected.raw(records);
    write(collected.bytes());
    bundle.checksum = sum.value();
}

}  // namespace

void lay_over(const Parcel& parcel, const Region& part, const Cells& to) {
    if (!overlap(part.box, to.frame)) {
        return;
    }
    const Box& box = parcel.record.box;
    Scratch spread;
    ConstCells from{parcel.values.get(), box, to.cell_bytes};
    if (parcel.record.pattern) {
        from.data = spread.get(box.cells() * to.cell_bytes);
        scatter_into_tile(parcel.values.get(), parcel.record.region(), {spread.get(0), box, to.cell_bytes});
    }
    if (part.is_box()) {
        copy_cells(from, to, intersection(part.box, to.frame));
        return;
    }
    Scratch aligned;
    const Cells all{aligned.get(to.frame.cells() * to.cell_bytes), to.frame, to.cell_bytes};
    copy_cells(from, all, intersection(box, to.frame));
    for_each_run_in(part, to.frame, [&](const Run& run) {
        std::copy_n(all.data + run.start * to.cell_bytes, run.length * to.cell_bytes,
                    to.data + run.start * to.cell_bytes);
    });
}

std::size_t Bundle::bytes() const {
    std::size_t sum = 0;
    for (const Run& stretch : stretches) {
        sum += stretch.length;
    }
    return sum;
}

void Bundle::read(const PosixFile& journal, std::byte* to) const {
    read_part(*this, journal, {0, bytes()}, to);
    if (detail::checksum({to, bytes()}) != checksum) {
        fail(ErrorCode::io, "the journal {} no longer has values that were written to it",
             journal.path().string());
    }
}

std::vector<Parcel> Bundle::parcels_in(const SharedBytes& memory, const RecordedTable& table) const {
    EntryReader entries(table);
    return unpack_parcels(entries, {memory.get() + value_bytes, bytes() - value_bytes}, memory, value_bytes,
                          table);
}

std::vector<Parcel> Bundle::parcels(const PosixFile& journal, const RecordedTable& table) const {
    const SharedBytes memory = own_block(bytes());
    read(journal, memory.get());
    return parcels_in(memory, table);
}

std::vector<Record> Bundle::records(const PosixFile& journal, const RecordedTable& table) const {
    Bytes entries(bytes() - value_bytes);
    read_part(*this, journal, {value_bytes, entries.size()}, entries.data());
    std::vector<Record> found;
    EntryReader(table).read(entries, [&](const Record& record) { found.push_back(record); });
    return found;
}

void encode(Encoder& encoder, const Bundle& bundle) {
    encoder.number(bundle.value_bytes);
    encoder.fixed(bundle.checksum);
    encoder.number(bundle.stretches.size());
    for (const Run& stretch : bundle.stretches) {
        encoder.number(stretch.start);
        encoder.number(stretch.length);
    }
}

Bundle decode_bundle(Decoder& decoder) {
    Bundle bundle{{}, decoder.number(), decoder.fixed()};
    for (std::size_t left = decoder.number(); left > 0; --left) {
        bundle.stretches.push_back({decoder.below(INT64_MAX / 2), decoder.below(long_extent_bytes)});
    }
    if (bundle.value_bytes > bundle.bytes()) {
        fail(ErrorCode::bad_file, "logged values are longer than their room");
    }
    return bundle;
}

std::vector<Parcel> unpack_parcels(EntryReader& entries, ByteSpan records, const SharedBytes& memory,
                                   std::size_t value_bytes, const RecordedTable& table) {
    std::vector<Parcel> parcels;
    std::size_t offset = 0;
    entries.read(records, [&](const Record& record) {
        const std::size_t cell_bytes = size_of(table[record.variable].type);
        const std::size_t cells = record.region().cells();
        if (cells > (value_bytes - offset) / cell_bytes) {
            fail(ErrorCode::bad_file, "records name more values than come with them");
        }
        parcels.push_back({record, {memory, memory.get() + offset}, cells * cell_bytes});
        offset += cells * cell_bytes;
    });
    return parcels;
}

ValueLog::Appending ValueLog::append(std::span<const Parcel> parcels) {
    struct Held {
        Bundle bundle;
        std::vector<std::shared_ptr<const Run>> extents;
    };
    const auto held = std::make_shared<Held>();
    EntryWriter entries(table_);
    for (const Parcel& parcel : parcels) {
        entries.add(parcel.record);
        held->bundle.value_bytes += parcel.bytes;
    }
    Bytes records = entries.take();
    std::vector<Run> new_extents;
    for (std::size_t left = held->bundle.value_bytes + records.size(); left > 0;) {
        if (!last_ || used_ == last_->length) {
            last_.reset();
            const std::lock_guard lock(free_->mutex);
            if (free_->extents.empty()) {
                free_->extents.push_back(new_extents.emplace_back(extents_.take()));
            }
            last_.reset(new Run(free_->extents.back()), [free = free_](const Run* extent) {
                const std::lock_guard freeing(free->mutex);
                free->extents.push_back(*std::unique_ptr<const Run>(extent));
            });
            free_->extents.pop_back();
            used_ = mark_room;
        }
        const std::size_t size = std::min(left, last_->length - used_);
        held->bundle.stretches.push_back({last_->start + used_, size});
        held->extents.push_back(last_);
        used_ += size;
        left -= size;
    }
    // Many small bundles are each synced, which is quicker in blocks that have been written before.
    constexpr std::size_t many_bundles = 4;
    const bool is_small = held->bundle.value_bytes <= extent_bytes && ++small_bundles_ > many_bundles;
    return {{held, &held->bundle},
            [this, held, new_extents, is_small, records = std::move(records),
             own = std::vector(parcels.begin(), parcels.end())] {
                for (const Run& extent : new_extents) {  // so that no reader looks for frames there
                    Bytes head = frame_of(FrameKind::value_extent, std::uint64_t{extent.length}, {}, id_);
                    head.resize(is_small ? extent.length : head.size());
                    journal_.write(extent.start, head);
                }
                write_bundle(held->bundle, journal_, own, records);
            }};
}

}  // namespace slabio::detail
