#pragma once

#include <memory>
#include <vector>

#include "comm/communicator.hpp"
#include "comm/coordinator.hpp"
#include "formats/metadata_editor.hpp"
#include "storage/commit_pipeline.hpp"

namespace slabio::detail {

/// Where each chunk goes. Rank 0 has the format's library give out the space, and every rank keeps the
/// addresses.
///
/// New space can be written to at once. The change of metadata that names it is only *staged*, and becomes a
/// patch of a later checkpoint.
class FileSpace {
public:
    /// What rank 0 needs to open the metadata.
    struct Metadata {
        Format format;
        MetadataEditor::Request request;
        std::size_t steps;                                ///< that the file has
        const std::vector<std::vector<Region>>& written;  ///< by variable
    };
    /// A compressed chunk that needs a place.
    struct Chunk {
        std::size_t variable;
        Shape corner;
        std::size_t bytes;
    };
    struct Placed {
        std::vector<MetadataEditor::Placed> own;  ///< in the order of the chunks
        std::size_t held_bytes = 0;               ///< of all ranks
        bool replaces = false;                    ///< any rank's chunk does
    };

    /// Collective.
    FileSpace(const Communicator& comm, Coordinator& coordinator, CommitPipeline& pipeline,
              const Metadata& metadata, Profile& profile);

    [[nodiscard]] const StoredForm& form(std::size_t variable) const { return forms_[variable]; }
    /// Of the chunk that holds a cell. Nothing only for a compressed chunk in which nothing was ever
    /// recorded.
    [[nodiscard]] std::optional<ChunkRun> place_of(std::size_t variable, const Shape& cell) const {
        return addresses_.find(variable, forms_[variable].chunk_number(cell));
    }
    /// The steps that have space, revoked ones included.
    [[nodiscard]] std::size_t steps() const { return steps_; }
    /// Those that the patches so far name.
    [[nodiscard]] std::size_t patched_steps() const { return patched_steps_; }
    /// Whether there is something for the next checkpoint; the same on all ranks.
    [[nodiscard]] bool has_changes() const { return has_changes_ || has_patches_; }

    // These three are collective. A failure is kept for the next agreement.

    /// Afterwards at least so many steps have space.
    void grow(std::size_t steps);
    /// All ranks must have finished their writes, since a chunk may get the place of one that it replaces.
    Placed place(const std::vector<Chunk>& chunks);
    /// Hands rank 0 the bytes of held chunks, by their addresses.
    void hold(const Patch& own);

    // All ranks call these two alike, but they do not communicate.

    /// Makes a patch of the changes so far. See `MetadataEditor::take_patch`.
    void end_patch(bool only_adds_steps = false);
    /// The patches since the last call; none but on rank 0.
    std::vector<JournaledPatch> take_patches();
    /// Lets go of the format's library.
    void close() { editor_.reset(); }

private:
    Bytes from_root(const std::function<void(Encoder&)>& work);
    void locate_steps(std::size_t first, std::size_t end, std::vector<ChunkRun>& runs);
    void learn_addresses(Decoder& decoder);

    const Communicator& comm_;
    Coordinator& coordinator_;
    CommitPipeline& pipeline_;
    Profile& profile_;
    std::vector<StoredForm> forms_;
    std::vector<std::size_t> stepped_;  ///< the variables with steps that are not compressed
    AddressMap addresses_;
    std::size_t steps_;
    std::size_t patched_steps_;
    bool has_changes_ = false;
    bool has_patches_ = false;
    // On rank 0.
    std::unique_ptr<MetadataEditor> editor_;
    std::vector<JournaledPatch> patches_;
};

}  // namespace slabio::detail
