#pragma once

#include <optional>
#include <vector>

#include "storage/file_space.hpp"
#include "storage/staged_box.hpp"
#include "transport/mpi_file.hpp"

namespace slabio::detail {

/// One rank's reads and writes of uncompressed variables, a box at a time. Each box lies in one tile.
class TileFile {
public:
    /// `table` outlives it. `shared_file` is the collective route's, or null.
    TileFile(CommitPipeline& pipeline, const FileSpace& space, const RecordedTable& table,
             MpiFile* shared_file, Profile& profile)
        : pipeline_(pipeline), space_(space), table_(table), shared_file_(shared_file), profile_(profile) {}

    /// Room for a box's values, for the caller to fill and hand to `write` or `collect`. It may wait for the
    /// disk.
    [[nodiscard]] StagedBox stage(std::size_t variable, const Box& box);
    /// The same, but only the cells of `mask` will be written. If it `fills_holes`, the others are read and
    /// written back, and so no other rank may be writing them.
    [[nodiscard]] StagedBox stage(std::size_t variable, const Box& box, Mask mask, bool fills_holes);
    /// Values that need no copy, if they can go to the file as they are and will last: because they have an
    /// `owner`, or because the write is made at once.
    [[nodiscard]] std::optional<StagedBox> borrow(std::size_t variable, const Box& box, std::byte* values,
                                                  const SharedBytes& owner) const;

    /// Small boxes wait for others, so that those which lie end to end make one write.
    void write(StagedBox box);
    /// Ends that wait.
    void submit();

    /// Keeps a box for `write_together`.
    void collect(StagedBox box);
    [[nodiscard]] bool has_collected_enough() const;
    /// Collective. MPI-IO's collective write. A rank that has failed takes part with nothing.
    void write_together(Coordinator& coordinator);

    /// What the file has now. The caller has waited for the writes.
    void read(std::size_t variable, const Box& box, std::byte* values);

private:
    [[nodiscard]] PlacedBox placed(std::size_t variable, const Box& box) const;
    SharedBytes room(std::size_t address, std::size_t bytes);

    CommitPipeline& pipeline_;
    const FileSpace& space_;
    const RecordedTable& table_;
    MpiFile* shared_file_;
    Profile& profile_;
    std::vector<StagedBox> waiting_;
    std::size_t waiting_bytes_ = 0;
    std::vector<StagedBox> collected_;
    std::size_t collected_bytes_ = 0;
};

}  // namespace slabio::detail
