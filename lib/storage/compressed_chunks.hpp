#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <vector>

#include "formats/chunk_codec.hpp"
#include "storage/group_commit.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {

/// One rank's reads and writes of compressed variables, a whole chunk at a time.
///
/// A chunk's place depends on its size. So its aggregator's I/O threads compress it, rank 0 places it, and
/// the I/O threads write it. Filters that only HDF5 has run on the program's thread, since they must not run
/// beside the program's own use of HDF5.
///
/// HDF5 may put a chunk where one was that the file still names. Such a chunk is *held*: it becomes a part of
/// the patch that drops the old one.
class CompressedChunks {
public:
    /// `table` outlives it.
    CompressedChunks(Coordinator& coordinator, CommitPipeline& pipeline, FileSpace& space,
                     GroupCommit& commits, const RecordedTable& table, Profile& profile)
        : coordinator_(coordinator),
          pipeline_(pipeline),
          space_(space),
          commits_(commits),
          table_(table),
          profile_(profile) {}

    /// For each variable in turn: what a cell holds that nobody wrote.
    void add_variable(Bytes fill_value) { fill_values_.push_back(std::move(fill_value)); }

    /// A box in one chunk, in C order. The caller has waited for other ranks' writes.
    void read(std::size_t variable, const Box& box, std::byte* values);
    /// The same, for a chunk that is about to be replaced, into memory from `stage`.
    void read_to_merge(std::size_t variable, const Box& box, std::byte* staged);

    /// Memory for the caller to fill with all the cells that a chunk has in its array, and hand to `collect`.
    [[nodiscard]] SharedBytes stage(std::size_t variable);
    /// Starts to compress a chunk, and keeps it for `write_together`. Chunks come in the file's order.
    void collect(std::size_t variable, const Box& box, SharedBytes values);
    /// False if `write_together` must come before this chunk is staged.
    [[nodiscard]] bool can_collect(std::size_t variable, const Box& box) const;

    // These two are collective.

    /// Places and writes the chunks that were collected before the last call. The I/O threads meanwhile
    /// compress the later ones.
    void write_together();
    /// The same for all. If any chunk that the file names has been replaced, it also commits that, so that
    /// its place is free.
    void finish();

private:
    struct Packed {
        std::size_t variable;
        Shape corner;
        SharedBytes memory;
        std::size_t bytes = 0;  ///< once the I/O threads are done
    };
    struct Batch {
        std::vector<std::shared_ptr<Packed>> chunks;
        std::size_t plain_bytes = 0;
        CommitPipeline::Ticket last = 0;
    };

    /// Shared with the I/O threads, which may outlive this.
    struct Packer {
        std::mutex mutex;
        ChunkPacker packer;
    };
    using Packers = std::array<Packer, 2>;

    [[nodiscard]] bool is_large(std::size_t variable) const;
    void read_through(std::byte* chunk, std::size_t variable, const Box& box, std::byte* values);
    void write(const Batch& batch);
    void commit_replacements();
    ChunkCompressor& compressor();
    void fill(std::size_t variable, std::byte* values, std::size_t cells) const;

    Coordinator& coordinator_;
    CommitPipeline& pipeline_;
    FileSpace& space_;
    GroupCommit& commits_;
    const RecordedTable& table_;
    std::vector<Bytes> fill_values_;
    Profile& profile_;
    std::unique_ptr<ChunkCompressor> compressor_;
    std::shared_ptr<Packers> packers_ = std::make_shared<Packers>();
    Scratch chunk_;

    Batch earlier_;
    Batch latest_;
    Patch held_;                  ///< this rank's
    std::size_t held_bytes_ = 0;  ///< of all ranks
    bool has_replaced_ = false;
};

}  // namespace slabio::detail
