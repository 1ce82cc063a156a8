#include "exchange/read_ahead.hpp"

#include <algorithm>
#include <thread>

#include "support/blocked_signals.hpp"
#include "support/bulk_copy.hpp"
#include "support/status.hpp"
#include "transport/transport.hpp"

namespace slabio::detail {
namespace {

/// Two of the largest tiles, each in whole pages.
constexpr std::size_t usual_bytes_ahead = 2 * tile_bytes_limit + 256 * kibibyte;
/// A smaller one is not worth finding its place and waking a thread, and the system reads such neighbours
/// ahead by itself.
constexpr std::size_t least_bytes_ahead = 256 * kibibyte;

/// A long read gets more, so that the disk does not run dry while the ranks wait for one another.
std::size_t room_for(std::span<const Slice> slices) {
    std::size_t bytes = 0;
    for (const Slice& slice : slices) {
        bytes += slice.fragment.bytes;
    }
    return std::clamp(bytes / 8, usual_bytes_ahead, 32 * mebibyte);
}

}  // namespace

Box slab_of(const Layout& layout, std::span<const Slice> tile) {
    std::uint32_t first = UINT32_MAX;
    std::uint32_t last = 0;
    for (const Slice& slice : tile) {
        first = std::min(first, slice.fragment.first);
        last = std::max(last, slice.fragment.last);
    }
    return slab_around(layout.tiling.box(tile[0].fragment.tile), first, last);
}

const PosixFile* ReadAhead::uncached(const PosixFile& file) {
    if (!uncached_) {
        const bool is_disk = file_system_of(file.path_by_descriptor()) == FileSystem::local_disk;
        uncached_.emplace(is_disk ? file.uncached(PosixFile::Access::read) : std::nullopt);
    }
    return *uncached_ ? &**uncached_ : nullptr;
}

bool ReadAhead::start(std::span<const Slice> tile) {
    const std::size_t variable = tile[0].fragment.variable;
    const Box slab = slab_of(layouts_[variable], tile);
    const std::size_t bytes = slab.cells() * layouts_[variable].cell_bytes();
    std::optional<StoredChunks> chunks =
        bytes >= least_bytes_ahead ? file_.locate(variable, slab) : std::nullopt;
    if (!chunks || (!chunks->form.is_compressed() && chunks->is_cached())) {
        return true;
    }
    const std::optional<std::size_t> address = chunks->plain_address();
    const PosixFile* direct = address ? uncached(chunks->image.file()) : nullptr;
    const std::size_t page = system_page_bytes();
    const std::size_t head = direct != nullptr ? *address % page : 0;
    const std::size_t room = round_up(head + bytes, page);
    const SharedBytes memory = (memory_ ? *memory_ : memory_.emplace(room_for(unstarted_))).take(room, page);
    if (!memory) {
        return false;
    }
    Fetch& fetch = fetches_.emplace_back(Fetch{tile, std::move(*chunks), {memory, memory.get() + head}});
    fetch.ticket =
        threads_.write(0, 0, [&fetch, direct, begin = address.value_or(0) - head, head, room, bytes] {
            Status status;
            status.insist([&] {
                std::byte* const values = fetch.values.get();
                if (direct != nullptr && direct->read(begin, {values - head, room}) >= head + bytes) {
                    swap_bytes({values, bytes}, fetch.chunks.form.swapped_bytes);
                } else {
                    fetch.chunks.read(values, 1);
                }
            });
            fetch.values = status.failure() ? nullptr : fetch.values;
        });
    return true;
}

SharedBytes ReadAhead::take(std::span<const Slice> tile) {
    constexpr std::ptrdiff_t most_parcels_ahead = 1 << 14;
    while (!unstarted_.empty() && unstarted_.data() - tile.data() < most_parcels_ahead) {
        const std::span<const Slice> next = first_tile_of(unstarted_);
        if (!start(next)) {
            break;
        }
        unstarted_ = unstarted_.subspan(next.size());
    }
    // A tile's slices may come in more than one round.
    while (!fetches_.empty() && &fetches_.front().tile.back() < tile.data()) {
        threads_.wait_for_writes(fetches_.front().ticket);
        fetches_.pop_front();
    }
    if (fetches_.empty() || fetches_.front().tile.data() != tile.data() ||
        fetches_.front().tile.size() != tile.size()) {
        return nullptr;
    }
    threads_.wait_for_writes(fetches_.front().ticket);
    const Fetch fetch = std::move(fetches_.front());
    fetches_.pop_front();
    return file_.is_as_located(fetch.chunks) ? fetch.values : nullptr;
}

void NextTiles::guess_from(const Fragment& fragment, std::size_t bytes, const Layout& layout,
                           const LocatedFile& file) {
    const Tiling& tiling = layout.tiling;
    const std::size_t tile_bytes = tiling.tile_shape().cells() * layout.cell_bytes();
    if (!file.locate || tile_bytes < least_bytes_ahead) {
        return;
    }
    const Fragment last = std::exchange(last_, fragment);
    // As a rule that reaches over the next row of chunks, which the disk reads while the gets go through this
    // one.
    const std::size_t window = divide_up(128 * mebibyte, tile_bytes);
    credit_ += 2 * bytes;
    next_tile_ = fragment.variable == last.variable ? next_tile_ : 0;
    if (fragment.variable != last.variable || fragment.tile <= last.tile || fragment.tile > last.tile + 4) {
        return;
    }
    const std::size_t tiles = tiling.tile_of(last_cell(whole(tiling.shape()))) + 1;
    next_tile_ = std::max<std::size_t>(next_tile_, fragment.tile);
    const std::size_t end = std::min<std::size_t>(fragment.tile + window, tiles);
    std::vector<StoredChunks> uncached;
    while (*threads_ < 2 && next_tile_ < end && credit_ >= tile_bytes &&
           uncached.size() * tile_bytes < usual_bytes_ahead) {
        const Box tile = tiling.box(next_tile_++);
        auto chunks = tile.cells() > 0 ? file.locate(fragment.variable, tile) : std::nullopt;
        credit_ -= chunks ? tile_bytes : 0;
        if (chunks && !chunks->is_cached()) {
            uncached.push_back(std::move(*chunks));
        }
    }
    if (!uncached.empty()) {
        try_to([&] { load(std::move(uncached)); });
    }
}

// Nothing waits for the thread, so a process that is forked meanwhile does not miss it.
void NextTiles::load(std::vector<StoredChunks> tiles) {
    const BlockedSignals blocked;
    ++*threads_;
    std::thread([tiles = std::move(tiles), threads = threads_] {
        for (const StoredChunks& tile : tiles) {
            tile.for_each_stretch([&](std::size_t address, std::size_t bytes) {
                tile.image.file().load_into_cache(address, bytes);
            });
        }
        --*threads;
    }).detach();
}

}  // namespace slabio::detail
