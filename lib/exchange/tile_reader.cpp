#include "exchange/tile_reader.hpp"

#include <algorithm>

#include "exchange/decisions.hpp"
#include "geometry/tile_buffer.hpp"
#include "support/bulk_copy.hpp"
#include "support/status.hpp"
#include "transport/transport.hpp"

namespace slabio::detail {
namespace {

/// A band of blocks may straddle two rows of chunks.
constexpr std::size_t slabs_kept = 2;
/// A smaller slab is not worth finding its place and waking a thread, and the system reads such neighbours
/// ahead by itself.
constexpr std::size_t least_bytes_ahead = 256 * kibibyte;

/// Two of the largest tiles, each in whole pages.
constexpr std::size_t least_room_ahead = 2 * tile_bytes_limit + 256 * kibibyte;

std::size_t bytes_of(std::span<const Slice> slices) {
    std::size_t bytes = 0;
    for (const Slice& slice : slices) {
        bytes += slice.fragment.bytes;
    }
    return bytes;
}

/// A long read gets more, so that the disk does not run dry while the ranks wait for one another.
std::size_t room_ahead(std::span<const Slice> slices) {
    return std::clamp(bytes_of(slices) / 8, least_room_ahead, 32 * mebibyte);
}

}  // namespace

Box TileReader::slab_of(std::span<const Slice> tile) const {
    std::uint32_t first = UINT32_MAX;
    std::uint32_t last = 0;
    for (const Slice& slice : tile) {
        first = std::min(first, slice.fragment.first);
        last = std::max(last, slice.fragment.last);
    }
    return slab_around(layouts_[tile[0].fragment.variable].tiling.box(tile[0].fragment.tile), first, last);
}

std::optional<StoredChunks> TileReader::locate_slab(std::span<const Slice> tile) const {
    const std::size_t variable = tile[0].fragment.variable;
    const Box slab = slab_of(tile);
    return slab.cells() * layouts_[variable].cell_bytes() >= least_bytes_ahead
               ? source_.locate(variable, slab)
               : std::nullopt;
}

// Through an aggregator, a value is copied three more times.
bool TileReader::is_at_hand(std::span<const Slice> tile) const {
    if (4 * bytes_of(tile) < slab_of(tile).cells() * layouts_[tile[0].fragment.variable].cell_bytes()) {
        return false;
    }
    const std::optional<StoredChunks> chunks = locate_slab(tile);
    return chunks && !chunks->form.is_compressed() && chunks->is_cached();
}

void TileReader::expecting(std::span<const Slice> slices, const std::function<void()>& work) {
    expected_.emplace(Expected{slices});
    Status status;
    status.insist(work);
    for (const Prefetch& each : expected_->prefetches) {
        each.job->cancel();
    }
    expected_.reset();
    status.throw_if_failed();
}

// Filling the page cache from a local disk takes longer than all else that the rank does.
const PosixFile* TileReader::uncached(const PosixFile& file) {
    auto& found = expected_->uncached;
    if (!found) {
        const bool is_disk = file_system_of(file.path_by_descriptor()) == FileSystem::local_disk;
        found.emplace(is_disk ? file.uncached(PosixFile::Access::read) : std::nullopt);
    }
    return *found ? &**found : nullptr;
}

/// Has a thread read and unpack a slab, if that is worthwhile. False if there is no room for it now.
bool TileReader::prefetch(std::span<const Slice> tile) {
    std::optional<StoredChunks> chunks = locate_slab(tile);
    if (!chunks || (!chunks->form.is_compressed() && chunks->is_cached())) {
        return true;
    }
    const std::size_t bytes = chunks->box.cells() * chunks->form.cell_bytes;
    const std::optional<std::size_t> address = chunks->plain_address();
    const PosixFile* direct = address ? uncached(chunks->image.file()) : nullptr;
    const std::size_t page = system_page_bytes();
    const std::size_t head = direct != nullptr ? *address % page : 0;
    const std::size_t room = round_up(head + bytes, page);
    if (!expected_->memory) {
        expected_->memory.emplace(room_ahead(expected_->unstarted));
    }
    const SharedBytes memory = expected_->memory->take(room, page);
    if (!memory) {
        return false;
    }
    std::list<Prefetch> one{{tile, std::move(*chunks), {memory, memory.get() + head}}};
    one.back().job =
        threads_.start([&own = one.back(), direct, begin = address.value_or(0) - head, head, room, bytes] {
            std::byte* const values = own.values.get();
            if (direct != nullptr && direct->read(begin, {values - head, room}) >= head + bytes) {
                swap_bytes({values, bytes}, own.chunks.form.swapped_bytes);
            } else {
                own.chunks.read(values, 1);
            }
        });
    expected_->prefetches.splice(expected_->prefetches.end(), one);
    return true;
}

/// The slab of the next slices. Null if it was not prefetched, or that has failed.
SharedBytes TileReader::prefetched(std::span<const Slice> tile) {
    constexpr std::ptrdiff_t most_slices_ahead = 1 << 14;
    std::span<const Slice>& unstarted = expected_->unstarted;
    while (!unstarted.empty() && unstarted.data() - tile.data() < most_slices_ahead &&
           prefetch(first_tile_of(unstarted))) {
        unstarted = unstarted.subspan(first_tile_of(unstarted).size());
    }
    // A tile's slices may come in more than one round.
    std::list<Prefetch>& all = expected_->prefetches;
    for (; !all.empty() && &all.front().tile.back() < tile.data(); all.pop_front()) {
        all.front().job->cancel();
    }
    if (all.empty() || all.front().tile.data() != tile.data() || all.front().tile.size() != tile.size()) {
        return nullptr;
    }
    Status status;
    status.insist([&] { all.front().job->finish(); });
    const Prefetch done = std::move(all.front());
    all.pop_front();
    return !status.failure() && source_.is_as_located(done.chunks) ? done.values : nullptr;
}

/// Where reads go from tile to tile, this brings the next tiles into the page cache, which other ranks share.
/// The system's own reading ahead is misled by hops from chunk to chunk. It asks for no more than twice the
/// `bytes` that were read.
void TileReader::prefetch_after(const Fragment& fragment, std::size_t bytes) {
    const Tiling& tiling = layouts_[fragment.variable].tiling;
    const std::size_t tile_bytes = tiling.tile_shape().cells() * layouts_[fragment.variable].cell_bytes();
    if (tile_bytes < least_bytes_ahead) {
        return;
    }
    const Fragment last = std::exchange(guess_.last, fragment);
    guess_.credit_bytes += 2 * bytes;
    guess_.next_tile = fragment.variable == last.variable ? guess_.next_tile : 0;
    if (fragment.variable != last.variable || fragment.tile <= last.tile || fragment.tile > last.tile + 4) {
        return;
    }
    // As a rule that reaches over the next row of chunks.
    const std::size_t end = std::min<std::size_t>(fragment.tile + divide_up(128 * mebibyte, tile_bytes),
                                                  tiling.tile_of(last_cell(whole(tiling.shape()))) + 1);
    guess_.next_tile = std::max<std::size_t>(guess_.next_tile, fragment.tile);
    // A job for each tile would have the threads get in one another's way.
    std::vector<StoredChunks> tiles;
    while (loading_jobs_ < prefetch_threads && guess_.next_tile < end && guess_.credit_bytes >= tile_bytes &&
           tiles.size() * tile_bytes < least_room_ahead) {
        const Box tile = tiling.box(guess_.next_tile++);
        auto chunks = tile.cells() > 0 ? source_.locate(fragment.variable, tile) : std::nullopt;
        guess_.credit_bytes -= chunks ? tile_bytes : 0;
        if (chunks && !chunks->is_cached()) {
            tiles.push_back(std::move(*chunks));
        }
    }
    if (!tiles.empty()) {
        ++loading_jobs_;
        threads_.start([this, tiles = std::move(tiles)] {
            for (const StoredChunks& tile : tiles) {
                tile.for_each_stretch(std::bind_front(&PosixFile::load_into_cache, &tile.image.file()));
            }
            --loading_jobs_;
        });
    }
}

Cells TileReader::slab_with(std::span<const Slice> tile) {
    const std::size_t variable = tile[0].fragment.variable;
    const Box box = slab_of(tile);
    const std::size_t cell_bytes = layouts_[variable].cell_bytes();
    const std::size_t room = std::max(tile_bytes_limit, box.cells() * cell_bytes);
    auto slab = std::ranges::find_if(
        kept_, [&](const Slab& each) { return each.variable == variable && contains(each.box, box); });
    if (slab == kept_.end()) {
        if (kept_.size() < slabs_kept) {
            kept_.emplace_back();
        }
        slab = std::prev(kept_.end());
        slab->variable = SIZE_MAX;  // in case the read fails
        if (!expected_) {
            try_to([&] { prefetch_after(tile[0].fragment, box.cells() * cell_bytes); });
        }
        source_.read(variable, box, slab->memory.get(room));
        slab->variable = variable;
        slab->box = box;
    }
    kept_.splice(kept_.begin(), kept_, slab);
    return {slab->memory.get(room), slab->box, cell_bytes};
}

void TileReader::read_tile(std::span<const Slice> tile) {
    const Fragment& fragment = tile[0].fragment;
    const Layout& layout = layouts_[fragment.variable];
    const Box box = layout.tiling.box(fragment.tile);
    const SharedBytes fetched = expected_ ? prefetched(tile) : nullptr;
    if (std::byte* place = !fetched && tile.size() == 1 ? contiguous(tile[0].memory) : nullptr) {
        if (const Region region = tile[0].region(box);
            region.is_box() && is_read_in_place(layout, region.box)) {
            source_.read(fragment.variable, region.box, place);
            return;
        }
    }
    const Cells slab = fetched ? Cells{fetched.get(), slab_of(tile), layout.cell_bytes()} : slab_with(tile);
    for (const Slice& slice : tile) {
        std::byte* place = contiguous(slice.memory);
        std::byte* values = place != nullptr
                                ? place
                                : packing_.get(std::max<std::size_t>(tile_bytes_limit, slice.fragment.bytes));
        gather_from_tile(slab, slice.region(box), values);
        if (place == nullptr) {
            scatter(values, slice.memory);
        }
    }
}

void TileReader::read(std::span<const Slice> slices) {
    for_each_tile(slices, [this](std::span<const Slice> tile) { read_tile(tile); });
}

}  // namespace slabio::detail
