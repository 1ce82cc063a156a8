#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "formats/file_image.hpp"
#include "journal/journal_reader.hpp"
#include "journal/label.hpp"

namespace slabio::detail {

/// Lets a reader know whether what it has read of a file was disturbed by a writer, as a seqlock does: it
/// notes a stamp, reads, and compares.
///
/// A running writer announces each patch and each revocation in the journal before it touches the file. At
/// all other times, the file's size and time are the stamp.
class FileWatch {
public:
    struct Look {
        FileImage image;  ///< with the journal's patches
        std::optional<JournalContents> journal{};
        bool has_lost_patches = false;  ///< they no longer fit the file, and are in neither of those
    };

    explicit FileWatch(const std::filesystem::path& path);
    /// Another that shares its descriptor, and has no baseline yet.
    [[nodiscard]] std::unique_ptr<FileWatch> on_same_file() const {
        return std::make_unique<FileWatch>(is_remote_, file_);
    }
    FileWatch(bool is_remote, std::shared_ptr<PosixFile> file)
        : is_remote_(is_remote), file_(std::move(file)) {}

    /// Takes the file as it is now for the baseline.
    Look look(const MakeScratch& make_scratch = {});
    /// For another rank: the baseline of the last look, and the patches of its image.
    void encode(Encoder& encoder, const Patch& overlay) const;
    /// Takes that for the baseline.
    FileImage adopt(Decoder& decoder);

    /// Whether the metadata may differ from that of the last look's image.
    [[nodiscard]] bool has_metadata_changed() const;
    /// Whether cells may have been overwritten that the last look found written.
    [[nodiscard]] bool have_cells_changed() const;

    /// Asks the writer to leave its patches in the journal for now, or no longer. That only saves looks: a
    /// writer never waits for long.
    void ask_for_pause(bool asks);
    /// Sets the file's time of change, if that is still as it was at the last look.
    void set_time_unless_changed(std::chrono::seconds time) const {
        if (!has_metadata_changed()) {
            file_->set_time(time);
        }
    }
    [[nodiscard]] const PosixFile& file() const { return *file_; }
    /// Another descriptor of the journal; null if there is none.
    [[nodiscard]] std::shared_ptr<PosixFile> journal() const;
    /// Where the file is now; nothing if it has been removed or replaced.
    [[nodiscard]] std::optional<std::filesystem::path> present_path() const;

private:
    struct RunningJob {
        std::uint64_t id;
        std::uint64_t run;
        std::uint64_t patches;  ///< that the image has, in the file or laid over it
        Stamp revocations;
    };

    /// The label, and whether the file has its writer's mark.
    std::pair<Label, bool> identify();
    [[nodiscard]] std::optional<PosixFile> present_journal() const;
    void open_journal();
    void refresh(const PosixFile& file) const;
    /// Whether the job has ended, or else what `has_changed` makes of its state.
    [[nodiscard]] bool ask_job(const std::function<bool(const RunState&)>& has_changed) const;

    bool is_remote_;  ///< so this node may have stale names, sizes and bytes
    std::shared_ptr<PosixFile> file_;
    std::pair<std::size_t, std::uint64_t> size_and_time_;
    std::optional<PosixFile> journal_;
    std::optional<PosixFile> pause_;  ///< the journal again, while it asks for one
    std::optional<RunningJob> job_;
};

/// A writer that knows nothing of readers may never hold still, so there is an end to looking again.
inline constexpr int most_looks = 50;

}  // namespace slabio::detail
