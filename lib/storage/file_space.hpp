#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "comm/communicator.hpp"
#include "comm/coordinator.hpp"
#include "formats/metadata_editor.hpp"
#include "storage/commit_pipeline.hpp"

namespace slabio::detail {

/// Where each chunk goes. Rank 0 gives out the room, and every rank keeps the addresses.
///
/// Room can be written to at once. A chunk *enters* the file's index only when it has been written, and a
/// step is *shown* only when a checkpoint covers it. Both are changes of the metadata, which become a patch
/// of that checkpoint.
class FileSpace {
public:
    /// A dimension that grows.
    struct Axis {
        std::string dimension;
        std::size_t shown;     ///< its length in the metadata
        std::size_t room = 0;  ///< the length that has room
        std::vector<std::size_t> variables{};
    };
    struct Variable : AnyVariable {
        std::optional<std::size_t> axis;
    };
    /// Axes and variables that the file has. They are numbered as they come.
    struct Additions {
        std::vector<Axis> axes;
        std::vector<Variable> variables;
    };
    /// What rank 0 takes over from earlier runs.
    struct Inheritance {
        std::vector<ChunkRun> rooms{};  ///< of plain chunks, written or not
        std::vector<ChunkRun>
            unentered{};  ///< chunks with saved cells, where the file's index has none or others
    };

    /// Collective. Only rank 0 needs the `inheritance`, which is null for a new file.
    FileSpace(const Communicator& comm, Coordinator& coordinator, CommitPipeline& pipeline, Format format,
              const MetadataEditor::Request& request, const Additions& contents,
              const Inheritance* inheritance, std::uint64_t epoch, Profile& profile);

    [[nodiscard]] const StoredForm& form(std::size_t variable) const { return forms_[variable]; }
    /// They lack only the compressed chunks that were never written, or by another rank since the last fence.
    [[nodiscard]] const AddressMap& addresses() const { return addresses_; }
    /// Of the plain chunks that it has given room.
    [[nodiscard]] std::size_t end_of_rooms() const { return end_of_rooms_; }
    [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
    /// Whether there are definitions that no patch has yet; the same on all ranks.
    [[nodiscard]] bool has_definitions() const { return has_definitions_; }

    /// This rank has queued a write of the whole chunk, or of a tile of it.
    void note_written(const ChunkRun& chunk);
    /// Those since the last call. Rank 0 is to hear of each.
    [[nodiscard]] std::vector<ChunkRun> take_written() { return std::exchange(written_, {}); }
    [[nodiscard]] bool has_places_to_share() const { return !unshared_.empty(); }

    // These are collective. A failure is kept for the next agreement.

    /// Only rank 0 needs the `definitions`, which the next checkpoint saves.
    void define(const Blueprint& blueprint, const Additions& additions, const Definitions& definitions);
    /// Afterwards the axis of this number has room for this length.
    void grow(std::size_t number, std::size_t length);
    /// Tells all ranks where compressed chunks have gone.
    void share_places();
    /// Tells rank 0 of chunks that are written.
    void report(const std::vector<ChunkRun>& written);
    /// Those of rank 0's chunks that `wanted` accepts: of the ones that wait to enter the index or, if they
    /// `have_entered`, that are in it.
    [[nodiscard]] std::vector<ChunkRun> chunks(bool have_entered,
                                               const std::function<bool(std::size_t variable)>& wanted);

    // All ranks call these alike, but they do not communicate.

    /// Has the metadata give an axis at least this length.
    void show(std::size_t number, std::size_t length);
    /// Has it give an axis at most this length. The room stays.
    void shorten(std::size_t number, std::size_t length);
    /// Makes a patch of the changes so far, with all reported chunks that are shown if it `enters` them.
    void end_patch(std::uint64_t checkpoint, bool enters);

    // On rank 0.

    /// Throws if `define` would refuse, and changes nothing.
    void check(const Blueprint& blueprint) { editor_->check(blueprint); }
    [[nodiscard]] bool has_room_for(const Blueprint& blueprint) { return editor_->has_room_for(blueprint); }
    /// Room for a compressed chunk. Only the address and the serial of the result count.
    ChunkRun allocate(std::size_t bytes);
    /// Between checkpoints: enters at once the `durable` chunks that are plain, and that it `may_enter`. The
    /// others wait like those that are reported.
    void enter_early(const std::vector<ChunkRun>& durable,
                     const std::function<bool(std::size_t variable)>& may_enter);
    /// Makes a patch of those, which needs nothing but a checkpoint that has been made. False if there is
    /// none.
    bool end_early_patch(std::uint64_t checkpoint);
    void note_appended(const AppendedRows& rows) {
        std::erase_if(commit_.appended,
                      [&](const AppendedRows& each) { return each.variable == rows.variable; });
        commit_.appended.push_back(rows);
    }
    /// What the next commit is to save; nothing but on rank 0.
    MetadataCommit& next_commit() { return commit_; }
    /// The room that a later run can use, since the metadata leaves it alone.
    [[nodiscard]] std::vector<ChunkRun> unused_rooms() const;

    /// Lets go of the format's library.
    void close() { editor_.reset(); }

private:
    Bytes from_root(const std::function<void(Encoder&)>& work);
    void take_in(const Additions& additions, const Inheritance* inheritance,
                 const std::function<void()>& first_on_root);
    void inherit(const Inheritance& inheritance);
    [[nodiscard]] std::size_t rows_of(std::size_t variable, std::size_t Axis::*length) const;
    void add_room(const ChunkRun& run);
    void reserve_as_records(const Axis& axis, std::size_t first, std::vector<ChunkRun>& runs);
    void reserve(std::size_t variable, std::size_t rows, std::vector<ChunkRun>& runs);
    void learn(const ChunkRun& run);
    bool enter(const ChunkRun& written);
    void take_patch(std::uint64_t checkpoint);

    const Communicator& comm_;
    Coordinator& coordinator_;
    CommitPipeline& pipeline_;
    Profile& profile_;
    bool reserves_ahead_;
    std::vector<StoredForm> forms_;
    std::vector<std::optional<std::size_t>> axis_of_;  ///< by variable
    std::vector<Axis> axes_;
    AddressMap addresses_;
    std::size_t end_of_rooms_ = 0;
    std::vector<ChunkRun> written_;
    std::vector<ChunkRun> unshared_;
    bool has_definitions_ = false;

    // On rank 0.
    std::unique_ptr<MetadataEditor> editor_;
    AddressMap entered_;
    std::map<std::size_t, std::size_t> reserved_;  ///< by variable: how many of its first chunks have room
    std::vector<ChunkRun> unentered_;
    bool has_entered_early_ = false;
    std::uint64_t serial_;
    std::size_t patches_ = 0;
    /// The places of compressed chunks that were replaced, with the patch after which nothing names them.
    std::vector<Run> replaced_;
    std::deque<std::pair<std::size_t, Run>> retiring_;
    std::map<std::size_t, std::size_t> free_;  ///< from each place's begin to its end
    std::optional<Definitions> definitions_;
    MetadataCommit commit_;
    std::optional<std::size_t> anchor_;
};

}  // namespace slabio::detail
