#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <list>
#include <optional>
#include <span>
#include <vector>

#include "exchange/fragment.hpp"
#include "formats/stored_chunks.hpp"
#include "geometry/cells.hpp"
#include "support/arena.hpp"
#include "support/thread_pool.hpp"

namespace slabio::detail {

/// A reader's file. Each box lies in one tile.
struct TileSource {
    /// Reads a box in C order.
    std::function<void(std::size_t variable, const Box& box, std::byte* values)> read;
    /// Where a box lies, if it can be read without the file's library.
    std::function<std::optional<StoredChunks>(std::size_t variable, const Box& box)> locate =
        [](std::size_t, const Box&) { return std::nullopt; };
    /// Whether what was read from there counts.
    std::function<bool(const StoredChunks&)> is_as_located{};
};

/// Reads slices into their memory, a tile at a time. The libraries would read a box row by row, so short rows
/// are copied out of a *slab*: the least part of their tile that holds them and is one run. Its cache has the
/// last slabs, where the next block finds its rows as a rule, and the next ones, which threads are reading.
class TileReader {
public:
    TileReader(std::vector<Layout> layouts, TileSource source)
        : layouts_(std::move(layouts)), source_(std::move(source)) {}

    [[nodiscard]] const std::vector<Layout>& layouts() const { return layouts_; }
    /// Whether the slices of one tile are a good part of their slab, and that is in the page cache.
    [[nodiscard]] bool is_at_hand(std::span<const Slice> tile) const;

    /// Calls `work`, which will read these `slices` in this order.
    void expecting(std::span<const Slice> slices, const std::function<void()>& work);
    void read(std::span<const Slice> slices);
    /// Drops what it has kept of earlier reads, since the file has changed.
    void forget() { kept_.clear(); }

private:
    static constexpr std::size_t prefetch_threads = 2;

    struct Slab {
        std::size_t variable = SIZE_MAX;
        Box box;
        Scratch memory;
    };
    struct Prefetch {
        std::span<const Slice> tile;
        StoredChunks chunks;
        SharedBytes values;
        std::shared_ptr<Job> job{};
    };
    /// The course of a read whose slices are known.
    struct Expected {
        std::span<const Slice> unstarted;
        std::optional<Arena> memory{};
        std::optional<std::optional<PosixFile>> uncached{};  ///< once it has been looked for
        std::list<Prefetch> prefetches{};
    };
    /// The course of reads that come one by one.
    struct Guess {
        Fragment last{};
        std::size_t next_tile = 0;  ///< the first of its variable that was not asked for
        std::size_t credit_bytes = 0;
    };

    [[nodiscard]] Box slab_of(std::span<const Slice> tile) const;
    [[nodiscard]] std::optional<StoredChunks> locate_slab(std::span<const Slice> tile) const;
    const PosixFile* uncached(const PosixFile& file);
    bool prefetch(std::span<const Slice> tile);
    SharedBytes prefetched(std::span<const Slice> tile);
    void prefetch_after(const Fragment& fragment, std::size_t bytes);
    Cells slab_with(std::span<const Slice> tile);
    void read_tile(std::span<const Slice> tile);

    std::vector<Layout> layouts_;
    TileSource source_;
    std::list<Slab> kept_;  ///< the latest first
    std::optional<Expected> expected_;
    Guess guess_;
    Scratch packing_;
    std::atomic<std::size_t> loading_jobs_ = 0;
    ThreadPool threads_{prefetch_threads};  ///< last, so that they stop first
};

}  // namespace slabio::detail
