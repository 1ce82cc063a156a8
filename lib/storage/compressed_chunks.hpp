#pragma once

#include <map>
#include <memory>
#include <vector>

#include "storage/group_commit.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {

/// One rank's reads and writes of compressed variables, a whole chunk at a time.
///
/// A chunk's place depends on its size, so its aggregator compresses it, rank 0 places it, and the
/// aggregator's I/O threads write it. The compressing is on the program's thread, since HDF5's filters must
/// not run beside the program's own use of HDF5.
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
    /// The same, for a chunk that is about to be replaced.
    void read_to_merge(std::size_t variable, const Box& box, std::byte* values);

    /// Compresses all the cells that a chunk has in its array, and keeps it for `write_together`.
    void collect(std::size_t variable, const Box& box, const std::byte* values);
    [[nodiscard]] bool has_collected_enough() const;

    // These two are collective.

    void write_together();
    /// If any chunk that the file names has been replaced: commits that, so that its place is free.
    void commit_replacements();

private:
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
    Scratch chunk_;

    std::vector<FileSpace::Chunk> collected_;
    std::vector<Bytes> compressed_;    ///< of those
    std::size_t collected_bytes_ = 0;  ///< before they were compressed
    Patch held_;                       ///< this rank's
    std::size_t held_bytes_ = 0;       ///< of all ranks
    bool has_replaced_ = false;
};

}  // namespace slabio::detail
