#include "formats/stored_chunks.hpp"

#include <algorithm>
#include <atomic>

#include "formats/chunk_codec.hpp"
#include "geometry/boxes.hpp"
#include "geometry/cells.hpp"
#include "geometry/tiling.hpp"
#include "support/arithmetic.hpp"
#include "support/bulk_copy.hpp"
#include "support/fail.hpp"
#include "support/thread_pool.hpp"

namespace slabio::detail {
namespace {

/// It holds one chunk in any case.
constexpr std::size_t cache_bytes = 64 * mebibyte;
/// Less is not worth starting a thread for.
constexpr std::size_t bytes_a_thread = 2 * mebibyte;
constexpr std::size_t plain_part_bytes = mebibyte / 4;

/// One thread's.
class ChunkReader {
public:
    ChunkReader(const StoredChunks& all, std::byte* values)
        : all_(all), form_(all.form), target_{values, all.box, form_.cell_bytes} {}

    void read(const StoredChunks::Chunk& chunk) {
        const Box& part = chunk.part;
        const bool fills_chunk =
            form_.is_compressed() ? part == chunk.cells : chunk.bytes == part.cells() * form_.cell_bytes;
        if (fills_chunk && run_length(part.count, all_.box.count) == part.cells()) {
            unpack(chunk, target_.data + offset_in(all_.box, part.start) * form_.cell_bytes);
        } else if (!form_.is_compressed() || part == intersection(chunk.cells, whole(form_.shape))) {
            std::byte* cells = unpacked_.get(unpacked_bytes(chunk));
            unpack(chunk, cells);
            copy_cells({cells, chunk.cells, form_.cell_bytes}, target_, part);
        } else {
            copy_cells({cached(chunk).get(), chunk.cells, form_.cell_bytes}, target_, part);
        }
    }

private:
    [[nodiscard]] std::size_t unpacked_bytes(const StoredChunks::Chunk& chunk) const {
        return form_.is_compressed() ? form_.chunk_bytes() : chunk.bytes;
    }

    void unpack(const StoredChunks::Chunk& chunk, std::byte* cells) {
        const std::span unpacked(cells, unpacked_bytes(chunk));
        if (form_.is_compressed()) {
            const std::span stored(stored_.get(chunk.bytes), chunk.bytes);
            all_.image.read(chunk.address, stored);
            unpack_chunk(form_.filters, stored, unpacked, shuffled_);
        } else {
            all_.image.read(chunk.address, unpacked);
        }
        swap_bytes(unpacked, form_.swapped_bytes);
    }

    ChunkCache::Chunk cached(const StoredChunks::Chunk& chunk) {
        ChunkCache::Chunk kept = all_.cache->find(chunk.address);
        if (!kept) {
            AlignedBytes cells = aligned_bytes(form_.chunk_bytes());
            unpack(chunk, cells.get());
            all_.cache->keep(chunk.address, kept = std::move(cells), form_.chunk_bytes());
        }
        return kept;
    }

    const StoredChunks& all_;
    const StoredForm& form_;
    Cells target_;
    Scratch stored_;
    Scratch shuffled_;
    Scratch unpacked_;
};

}  // namespace

ChunkCache::Chunk ChunkCache::find(std::size_t address) {
    const std::lock_guard lock(mutex_);
    const auto found = places_.find(address);
    if (found == places_.end()) {
        return nullptr;
    }
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->chunk;
}

void ChunkCache::keep(std::size_t address, Chunk chunk, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (places_.contains(address)) {
        return;
    }
    for (; !entries_.empty() && bytes_ + bytes > cache_bytes; entries_.pop_back()) {
        bytes_ -= entries_.back().bytes;
        places_.erase(entries_.back().address);
    }
    places_[address] = entries_.insert(entries_.begin(), {address, std::move(chunk), bytes});
    bytes_ += bytes;
}

void StoredChunks::add(const Box& cells, std::size_t address, std::size_t bytes) {
    const Box part = intersection(cells, box);
    if (form.is_compressed()) {
        chunks.push_back({cells, part, address, bytes});
        return;
    }
    for_each_slab(part, plain_part_bytes / form.cell_bytes, [&](const Box& slab) {
        Shape last = slab.start;
        for (std::size_t d = 0; d < last.size(); ++d) {
            last[d] += slab.count[d] - 1;
        }
        const std::size_t first = offset_in(cells, slab.start);
        chunks.push_back({{slab.start, cells.count},
                          slab,
                          address + first * form.cell_bytes,
                          (offset_in(cells, last) + 1 - first) * form.cell_bytes});
    });
}

bool StoredChunks::is_worthwhile() const {
    std::size_t bytes = 0;
    for (const Chunk& chunk : chunks) {
        bytes += chunk.bytes;
    }
    return form.is_compressed() || bytes <= 2 * box.cells() * form.cell_bytes;
}

std::optional<std::size_t> StoredChunks::plain_address() const {
    if (form.is_compressed() || !image.overlay().empty()) {
        return std::nullopt;
    }
    const std::size_t begin = chunks.at(0).address;
    for (const Chunk& chunk : chunks) {
        if (chunk.address != begin + offset_in(box, chunk.part.start) * form.cell_bytes ||
            chunk.bytes != run_length(chunk.part.count, box.count) * form.cell_bytes ||
            chunk.bytes != chunk.part.cells() * form.cell_bytes) {
            return std::nullopt;
        }
    }
    return begin;
}

void StoredChunks::for_each_stretch(const std::function<void(std::size_t, std::size_t)>& visit) const {
    for (std::span some = chunks; !some.empty();) {
        const std::size_t begin = some[0].address;
        std::size_t end = begin;
        for (; !some.empty() && some[0].address == end; some = some.subspan(1)) {
            end += some[0].bytes;
        }
        visit(begin, end - begin);
    }
}

// OpenMP's threads would not survive the fork of a worker process.
void StoredChunks::read(std::byte* values, std::size_t threads) const {
    // The disk fetches the next chunks while these are unpacked.
    const std::size_t ahead = form.is_compressed() && chunks.size() > 1 && !is_cached() ? 8 : 0;
    const auto ask_for = [&](std::size_t number) {
        if (ahead > 0 && number < chunks.size()) {
            image.file().read_ahead(chunks[number].address, chunks[number].bytes);
        }
    };
    for (std::size_t number = 0; number < ahead; ++number) {
        ask_for(number);
    }
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        ChunkReader reader(*this, values);
        for (std::size_t number = next++; number < chunks.size(); number = next++) {
            ask_for(number + ahead);
            reader.read(chunks[number]);
        }
    };
    const std::size_t worthwhile =
        std::min({threads, chunks.size(), box.cells() * form.cell_bytes / bytes_a_thread});
    ThreadPool pool(threads);
    std::vector<std::shared_ptr<Job>> helpers;
    while (helpers.size() + 1 < worthwhile) {
        helpers.push_back(pool.start(work));
    }
    work();
    std::ranges::for_each(helpers, &Job::finish);
    // What lies beyond the end has been read as zeros.
    if (const std::size_t size = form.is_compressed() ? SIZE_MAX : image.file().size();
        std::ranges::any_of(chunks, [&](const Chunk& chunk) { return chunk.address + chunk.bytes > size; })) {
        fail(ErrorCode::missing_data, "the file is cut short: it ends before these cells");
    }
}

}  // namespace slabio::detail
