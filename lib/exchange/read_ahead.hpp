#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "exchange/fragment.hpp"
#include "formats/stored_chunks.hpp"
#include "transport/io_threads.hpp"

namespace slabio::detail {

/// The least part of their tile that holds some slices, and is one run.
Box slab_of(const Layout& layout, std::span<const Slice> tile);

/// A reader's file, as far as it can be read without its library.
struct LocatedFile {
    /// A box in one tile.
    std::function<std::optional<StoredChunks>(std::size_t variable, const Box& box)> locate;
    /// Whether what was read from there counts.
    std::function<bool(const StoredChunks&)> is_as_located;
};

/// Has I/O threads read and unpack the next tiles of a collective read, while the rank sorts and sends. On a
/// local disk they read past the page cache, since filling that takes longer than all else that the rank
/// does.
class ReadAhead {
public:
    /// The `slices` will be read in this order. All references outlive this.
    ReadAhead(const std::vector<Layout>& layouts, const LocatedFile& file, std::span<const Slice> slices)
        : layouts_(layouts), file_(file), unstarted_(file.locate ? slices : slices.first(0)) {}

    /// The `slab_of` the next slices, which lie in one tile. Null if the caller has to read them: they are
    /// few or cached, say, or the read has failed.
    SharedBytes take(std::span<const Slice> tile);

private:
    struct Fetch {
        std::span<const Slice> tile;
        StoredChunks chunks;
        SharedBytes values{};  ///< null after a failure
        IoThreads::Ticket ticket = 0;
    };

    /// False if there is no room for it now.
    bool start(std::span<const Slice> tile);
    const PosixFile* uncached(const PosixFile& file);

    const std::vector<Layout>& layouts_;
    const LocatedFile& file_;
    std::span<const Slice> unstarted_;
    std::optional<Arena> memory_;
    std::optional<std::optional<PosixFile>> uncached_;  ///< once it has been looked for
    std::deque<Fetch> fetches_;
    IoThreads threads_{[] {}, [] { return false; }};  ///< last, so that they stop first
};

/// Where lone gets go from tile to tile, this has threads bring the next tiles into the page cache. The
/// system's own reading ahead is misled by reads that hop from chunk to chunk. It asks for no more than twice
/// what the gets have read.
class NextTiles {
public:
    /// So many bytes of a fragment's tile are about to be read.
    void guess_from(const Fragment& fragment, std::size_t bytes, const Layout& layout,
                    const LocatedFile& file);

private:
    void load(std::vector<StoredChunks> tiles);

    Fragment last_{};
    std::size_t next_tile_ = 0;  ///< the first of its variable that was not asked for
    std::size_t credit_ = 0;
    std::shared_ptr<std::atomic<int>> threads_ = std::make_shared<std::atomic<int>>(0);  ///< at work
};

}  // namespace slabio::detail
