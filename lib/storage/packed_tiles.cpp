// The compressed tiles of a `TileCache`, from their parcels to their places.

#include <algorithm>

#include "storage/tile_cache.hpp"
#include "support/fail.hpp"

namespace slabio::detail {

struct TileCache::Packed {
    Key key;
    std::shared_ptr<void> charge;  ///< against the bound on packed bytes
    CommitPipeline::Ticket ticket = 0;
    // Once that is done:
    Bytes bytes{};
    std::vector<Record> records{};
};

void TileCache::pack_all() {
    write(keys_where([&](const Key& key, const Tile& tile) {
        return tile.work.variable->form.is_compressed() && !is_blocked(key, tile);
    }));
}

void TileCache::stop_packing(Tile& tile) {
    packing_tiles_ -= std::exchange(tile.is_packing, false) ? 1U : 0U;
    tile.packed.reset();
}

std::vector<std::shared_ptr<TileCache::Packed>> TileCache::take_packed() {
    constexpr std::size_t most_packed_bytes = 6 * mebibyte;
    for (; !to_pack_.empty() && *packed_bytes_ < most_packed_bytes; to_pack_.pop_front()) {
        const Key key = to_pack_.front();
        const auto found = tiles_.find(key);
        if (found == tiles_.end() || !found->second.is_packing || found->second.packed) {
            continue;
        }
        Tile& tile = found->second;
        const StoredForm& form = tile.work.variable->form;
        TileWork work = tile.work;
        work.place = space_.addresses().find(key.first, form.chunk_number(work.box.start));
        const bool reads = work.place && !work.is_covered;
        if (reads) {
            pipeline_.catch_up_with_news();
        }
        pipeline_.finish_writes(work.evicted.empty() ? 0 : tile.log_written);
        *packed_bytes_ += form.chunk_bytes();
        tile.packed = std::make_shared<Packed>(Packed{
            key, {nullptr, [total = packed_bytes_, bytes = form.chunk_bytes()](void*) { *total -= bytes; }}});
        // Filters that only HDF5 has must not run beside the program's own use of it.
        const bool is_bound = !has_own_codec(form.filters) || (reads && pipeline_.uses_mpi());
        const Run old = reads ? Run{work.place->address, work.place->compressed_bytes} : Run();
        tile.packed->ticket = pipeline_.write(
            old, is_bound ? CommitPipeline::Haste::needs_this_thread : CommitPipeline::Haste::none,
            [this, &file = pipeline_.transport(), packed = tile.packed, work = std::move(work)] {
                IoTotals::time(profile_.io.compressing, [&] {
                    run([&](TileWriter& writer) {
                        packed->bytes = writer.pack(work, file, packed->records);
                    });
                });
            });
        packing_.push_back(tile.packed);
    }
    std::vector<std::shared_ptr<Packed>> ready;
    for (; !packing_.empty() && pipeline_.has_written(packing_.front()->ticket); packing_.pop_front()) {
        if (const auto tile = tiles_.find(packing_.front()->key);
            tile != tiles_.end() && tile->second.packed == packing_.front()) {
            ready.push_back(packing_.front());
        }
    }
    return ready;
}

std::size_t TileCache::bytes_of(const Packed& packed) {
    return packed.bytes.size();
}

void TileCache::place(const std::shared_ptr<Packed>& packed, std::size_t address, std::uint64_t serial) {
    const auto found = tiles_.find(packed->key);
    if (found == tiles_.end() || found->second.packed != packed) {
        return;
    }
    const auto variable = found->second.work.variable;
    const ChunkRun place{packed->key.first,
                         variable->form.chunk_number(found->second.work.box.start),
                         address,
                         1,
                         0,
                         packed->bytes.size(),
                         serial};
    stop_packing(found->second);
    space_.note_written(place);
    pipeline_.write(
        {address, packed->bytes.size()},
        pipeline_.uses_mpi() ? CommitPipeline::Haste::needs_this_thread : CommitPipeline::Haste::none,
        [this, &file = pipeline_.transport(), packed, place, variable, held = close(packed->key, nullptr)] {
            at(fmt::format("cannot write a chunk of \"{}\"", variable->name),
               [&] { file.write(place.address, packed->bytes); });
            ++profile_.io.write_calls;
            profile_.io.written += packed->bytes.size();
            pipeline_.note_written(packed->records, place, held);
        });
}

}  // namespace slabio::detail
