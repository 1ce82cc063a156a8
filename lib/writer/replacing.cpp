#include "writer/replacing.hpp"

#include "journal/label.hpp"
#include "reader/recovery.hpp"
#include "support/fail.hpp"
#include "support/paths.hpp"
#include "support/status.hpp"

namespace slabio::detail {
namespace {

namespace fs = std::filesystem;

fs::path aside_path(const fs::path& file) {
    return file.string() + ".unfinished";
}

/// Nothing unless it is an unfinished file of slabio's.
std::optional<std::size_t> saved_cells_of(const fs::path& path) {
    std::optional<std::size_t> cells;
    try_to([&] {
        const auto is_unfinished = [](FileState state) {
            return state == FileState::open || state == FileState::partial;
        };
        // Its label is quicker to read than its records, but a patch that is half done may hide it.
        std::error_code ignored;
        if (const auto journal_bytes = fs::file_size(journal_path(path), ignored);
            journal_bytes == 0 || ignored) {
            const std::optional<Label> label = parse_label(own_marks_of(FileImage(path)).label.value_or(""));
            if (!label || !is_unfinished(label->state)) {
                return;
            }
        }
        if (const Stored stored = recover_briefly(path).stored; is_unfinished(stored.label.state)) {
            cells = 0;
            std::ranges::for_each(stored.summaries,
                                  [&](const Summary& each) { *cells += each.written_cells; });
        }
    });
    return cells;
}

}  // namespace

fs::path draft_path(const fs::path& file) {
    return file.string() + ".slabio-new";
}

std::unique_ptr<FileLock> keep_other_programs_out(const PosixFile& file) {
    auto lock = std::make_unique<FileLock>(file);
    if (!(*lock)->try_lock(PosixFile::Lock::shared)) {
        fail(ErrorCode::locked,
             "another writer has the file open: a program holds its lock, as HDF5 and NetCDF do until they "
             "close it");
    }
    // SMB enforces locks, and this one would stop slabio's own writes.
    return file_system_of(file.path_by_descriptor()) == FileSystem::smb ? nullptr : std::move(lock);
}

void replace_file(const fs::path& path, RootState& root, const std::function<void(const fs::path&)>& make,
                  const std::function<void()>& prepare) {
    const fs::path draft = draft_path(path);
    try {
        fs::remove(draft);  // a killed run's, or a link
        make(draft);
        PosixFile file = PosixFile::side_file(draft, PosixFile::Access::write);
        if (file_exists(path)) {
            fs::permissions(file.path_by_descriptor(), fs::status(path).permissions());
        }
        file.set_path(path);
        const auto old_lock = std::exchange(root.lock, keep_other_programs_out(file));
        root.file = std::make_shared<PosixFile>(std::move(file));
        prepare();
        fs::rename(draft, path);
    } catch (const std::exception&) {
        std::error_code ignored;
        fs::remove(draft, ignored);
        throw;
    }
}

void replace_by_moved(const fs::path& path, const Blueprint& additions, RootState& root,
                      const std::function<void()>& prepare) {
    const auto make = [&](const fs::path& draft) {
        PosixFile file = PosixFile::side_file(draft, PosixFile::Access::write_or_create);
        move_values(FileImage(root.file), file, additions);
        file.sync();
    };
    replace_file(path, root, make, prepare);
    sync_directory_of(path);
}

// The file goes first. If its journal has not followed after a crash, it does the next time.
void set_unfinished_aside(const Destination& destination, const FileSettings& settings, RootState& root) {
    const fs::path& path = destination.path;
    const fs::path aside = aside_path(path);
    const bool is_half_done = !root.journal->empty() && !file_exists(path);
    const std::size_t cells = file_exists(path) ? saved_cells_of(path).value_or(0) : 0;
    if (cells > 0) {
        const JournalOwner lock(aside, destination.file_system, settings);
        const std::optional<std::size_t> earlier = file_exists(aside) ? saved_cells_of(aside) : 0;
        if (!earlier) {
            fail(ErrorCode::exists,
                 "the file is unfinished, and {} is in the way of keeping it; remove either, or use "
                 "Mode::resume",
                 aside.string());
        }
        if (*earlier > cells) {
            root.warnings.push_back(fmt::format(
                "it replaces an unfinished file; {} has more saved cells, and stays", aside.string()));
            return;
        }
        fs::rename(path, aside);
        sync_directory_of(path);
        lock.remove();
        root.warnings.push_back(
            fmt::format("an earlier run left it unfinished, so that file is kept as {} until this one is "
                        "closed; Mode::resume would go on with it",
                        aside.string()));
    } else if (!is_half_done || !file_exists(aside) || FileWatch(aside).look({}).journal) {
        return;
    }
    if (!root.journal->empty()) {
        root.journal->give_to(aside);
    }
    sync_directory_of(path);
}

void remove_unfinished(const Destination& destination, const FileSettings& settings) {
    try_to([&, aside = aside_path(destination.path)] {
        if (file_exists(aside) ? saved_cells_of(aside).has_value() : file_exists(journal_path(aside))) {
            const JournalOwner lock(aside, destination.file_system, settings);
            fs::remove(aside);
            lock.remove();
        }
    });
}

}  // namespace slabio::detail
