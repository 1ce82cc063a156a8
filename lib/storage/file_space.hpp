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
    /// A dimension that grows.
    struct Axis {
        std::string dimension;
        bool counts_steps;
        std::size_t stored;  ///< the length that has space
        std::size_t length;  ///< the part of that which is in use
    };
    struct Variable : AnyVariable {
        std::optional<std::size_t> axis;
    };
    /// Axes and variables that the file has. They are numbered as they come.
    struct Additions {
        std::vector<Axis> axes;
        std::vector<Variable> variables;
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

    /// Collective. `written` is by variable.
    FileSpace(const Communicator& comm, Coordinator& coordinator, CommitPipeline& pipeline, Format format,
              const MetadataEditor::Request& request, const Additions& contents,
              const std::vector<std::vector<Region>>& written, Profile& profile);

    [[nodiscard]] const StoredForm& form(std::size_t variable) const { return forms_[variable]; }
    /// Of the chunk that holds a cell. Nothing only for a compressed chunk in which nothing was ever
    /// recorded.
    [[nodiscard]] std::optional<ChunkRun> place_of(std::size_t variable, const Shape& cell) const {
        return addresses_.find(variable, forms_[variable].chunk_number(cell));
    }
    /// The steps that have space, revoked ones included.
    [[nodiscard]] std::size_t steps() const { return steps_axis_ ? axes_[*steps_axis_].stored : 0; }
    [[nodiscard]] StoredLengths lengths() const;
    /// Whether a checkpoint has the variable's definition.
    [[nodiscard]] bool is_defined(std::size_t variable) const { return variable < defined_variables_; }
    /// Whether the checkpoints that have started name a record's cells.
    [[nodiscard]] bool has_committed(const Record& record) const;
    /// Whether there is something for the next checkpoint; the same on all ranks.
    [[nodiscard]] bool has_changes() const { return has_changes_ || has_patches_; }

    /// On rank 0. Throws if `define` would refuse, and changes nothing.
    void check(const Blueprint& blueprint) { editor_->check(blueprint); }

    // These four are collective. A failure is kept for the next agreement.

    /// Only rank 0 needs the `definitions`, which the next checkpoint saves.
    void define(const Blueprint& blueprint, const Additions& additions, const Definitions& definitions);
    /// Afterwards the axis of this number has this length, and at least so much space.
    void grow(std::size_t number, std::size_t length);
    /// The writes of the chunks that these replace must have been published, since others may get their
    /// places.
    Placed place(const std::vector<Chunk>& chunks);
    /// Hands rank 0 the bytes of held chunks, by their addresses.
    void hold(const Patch& own);

    // All ranks call these alike, but they do not communicate.

    /// Makes a patch of the changes so far. See `MetadataEditor::take_patch`.
    void end_patch(bool only_adds_steps = false);
    /// The next checkpoint has the records of all rows so far, and so they count.
    void count_rows();
    /// As in `StepCount`.
    [[nodiscard]] std::map<std::size_t, std::size_t> counted_rows() const;
    /// What the next checkpoint is to save of the metadata; nothing but on rank 0.
    MetadataCommit take_commit();
    [[nodiscard]] bool has_new_variables() const { return defined_variables_ < forms_.size(); }
    /// The last checkpoint is complete, and had all variables.
    void note_all_defined() { defined_variables_ = forms_.size(); }
    /// Lets go of the format's library.
    void close() { editor_.reset(); }

private:
    struct AxisSpace : Axis {
        std::size_t committed = 0;  ///< the steps that patches name, or the rows that count
        std::vector<std::size_t> variables{};
    };

    Bytes from_root(const std::function<void(Encoder&)>& work);
    StoredForm add_to_editor(std::size_t number, const Variable& variable,
                             const std::vector<std::vector<Region>>* written, std::vector<ChunkRun>& runs);
    void take_in(const Additions& additions, const std::vector<std::vector<Region>>* written,
                 const std::function<void()>& first_on_root);
    [[nodiscard]] std::optional<Box> new_chunks(std::size_t variable, std::size_t first,
                                                std::size_t end) const;
    void learn_addresses(Decoder& decoder);

    const Communicator& comm_;
    Coordinator& coordinator_;
    CommitPipeline& pipeline_;
    Profile& profile_;
    std::vector<StoredForm> forms_;
    std::vector<std::optional<std::size_t>> axis_of_;  ///< by variable
    std::vector<AxisSpace> axes_;
    std::optional<std::size_t> steps_axis_;
    std::set<std::size_t> ahead_;  ///< the axes of rows that have more space than counts
    AddressMap addresses_;
    std::size_t defined_variables_ = 0;
    bool has_changes_ = false;
    bool has_patches_ = false;
    // On rank 0.
    std::unique_ptr<MetadataEditor> editor_;
    MetadataCommit commit_;
    std::optional<std::size_t> anchor_;
};

}  // namespace slabio::detail
