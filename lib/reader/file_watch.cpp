#include "reader/file_watch.hpp"

#include "formats/backend.hpp"
#include "support/fail.hpp"
#include "support/file_system.hpp"
#include "support/message.hpp"
#include "support/paths.hpp"
#include "support/status.hpp"

namespace slabio::detail {
namespace {

std::shared_ptr<PosixFile> open_existing(const std::filesystem::path& path, bool is_remote) {
    if (is_remote) {
        look_up_anew(path);
    }
    if (!file_exists(path)) {
        fail(ErrorCode::not_found, "no such file");
    }
    return std::make_shared<PosixFile>(path, PosixFile::Access::read);
}

}  // namespace

FileWatch::FileWatch(const std::filesystem::path& path)
    : is_remote_(!is_known_to_be_coherent(file_system_of(path.parent_path()))),
      file_(open_existing(path, is_remote_)) {}

void FileWatch::refresh(const PosixFile& file) const {
    if (is_remote_) {
        file.refresh();
    }
}

std::optional<std::filesystem::path> FileWatch::present_path() const {
    const std::filesystem::path path = file_->present_path();
    return file_->is_at(path) ? std::optional(path) : std::nullopt;
}

std::optional<PosixFile> FileWatch::present_journal() const {
    const auto path = present_path();
    if (!path || !file_exists(journal_path(*path))) {
        return std::nullopt;
    }
    return PosixFile::side_file(journal_path(*path), PosixFile::Access::read);
}

std::shared_ptr<PosixFile> FileWatch::journal() const {
    std::optional<PosixFile> journal =
        journal_ ? journal_->reopened(PosixFile::Access::read) : present_journal();
    return journal ? std::make_shared<PosixFile>(std::move(*journal)) : nullptr;
}

void FileWatch::open_journal() {
    journal_.reset();
    if (std::optional<PosixFile> journal = present_journal()) {
        refresh(journal_.emplace(std::move(*journal)));
    }
}

void FileWatch::ask_for_pause(bool asks) {
    if (pause_) {
        pause_->set_flag(pause_flag, asks);
    } else if (asks) {
        try_to([&] {
            if (std::optional<PosixFile> journal = present_journal()) {
                pause_.emplace(std::move(*journal)).set_flag(pause_flag, true);
            }
        });
    }
    if (!asks) {
        pause_.reset();
    }
}

// A patch that is half done can hide the label or the mark. The journal then tells whose it is. An HDF5 file
// has the same id in its anchor, and a CDF-5 file has a header that makes no sense.
std::pair<Label, bool> FileWatch::identify() {
    OwnMarks marks;
    Status status;
    status.insist([&] { marks = own_marks_of(FileImage(file_)); });
    const Label label =
        (marks.label ? parse_label(*marks.label) : std::nullopt).value_or(Label{0, FileState::foreign});
    if (label.state == FileState::foreign || (label.state == FileState::open && !marks.has_writers_mark)) {
        std::optional<Identity> identity;
        try_to([&] {
            open_journal();
            identity = journal_ ? identity_of(*journal_) : std::nullopt;
        });
        journal_.reset();
        if (identity &&
            (identity->anchor == 0 ? status.failure() && text_of(file_->read(0, 3)) == "CDF"
                                   : std::ranges::equal(file_->read(identity->anchor, sizeof identity->id),
                                                        std::as_bytes(std::span(&identity->id, 1))))) {
            return {Label{identity->id}, true};
        }
    }
    status.throw_if_failed();
    return {label, marks.has_writers_mark};
}

FileWatch::Look FileWatch::look(const MakeScratch& make_scratch) {
    job_.reset();
    journal_.reset();
    refresh(*file_);
    size_and_time_ = file_->size_and_time();
    const auto path = present_path();
    if (path && is_remote_) {
        look_up_anew(journal_path(*path));
    }
    std::error_code ignored;
    if (!path || !std::filesystem::exists(std::filesystem::symlink_status(journal_path(*path), ignored))) {
        return {FileImage(file_)};
    }
    const auto [label, has_writers_mark] = identify();
    std::optional<JournalContents> contents;
    Status status;
    status.insist([&, id = label.id, is_open = label.state == FileState::open] {
        if (is_open) {
            open_journal();
        }
        if (journal_) {
            contents =
                at("its records are damaged", [&] { return read_journal(*journal_, id, make_scratch); });
        }
    });
    // It must be no older than the journal. And if that has gone since the job has ended, the file now shows
    // the change.
    refresh(*file_);
    status.throw_if_failed();
    Patch overlay;
    // What another program has made of the file has its label too, but the patches do not fit that.
    if (has_writers_mark && contents && contents->last_run && contents->last_run->state.has_ended == 0) {
        const JournalContents::Run& run = *contents->last_run;
        job_ = {label.id, run.state.run, run.patches.empty() ? run.state.retired : run.patches.back().number,
                run.revocations};
        for (const JournaledPatch& each : run.patches) {
            overlay.merge(each.patch);
        }
    }
    Look look{FileImage(file_, std::move(overlay)), std::move(contents)};
    if (job_ && !fits_its_patches(look.image)) {
        look.journal.value().last_run.value().patches.clear();
        return {look.image.unpatched(), std::move(look.journal), true};
    }
    return look;
}

void FileWatch::encode(Encoder& encoder, const Patch& overlay) const {
    pack_into(encoder, size_and_time_, job_);
    encoder.blob(overlay.encode());
}

FileImage FileWatch::adopt(Decoder& decoder) {
    refresh(*file_);
    unpack_into(decoder, size_and_time_, job_);
    Patch overlay;
    overlay.merge(decoder.blob());
    if (job_) {
        if (is_remote_) {
            look_up_anew(journal_path(file_->path()));
        }
        open_journal();
    }
    return FileImage(file_, std::move(overlay));
}

bool FileWatch::ask_job(const std::function<bool(const RunState&)>& has_changed) const {
    if (!journal_) {
        return true;
    }
    try {
        refresh(*journal_);
        // It is zeros before its first write, and unreadable only for the moment that a write takes.
        const auto read = [&] {
            return read_in_place<RunState>(*journal_, RunLayout{job_->run}.state(), job_->id);
        };
        const std::optional<RunState> first = read();
        const RunState state = first ? *first : read().value_or(RunState());
        return state.has_ended != 0 || has_changed(state);
    } catch (const Error&) {
        // A job removes its journal as it ends. On NFS, a descriptor on another node does not outlast that.
        if (!journal_->is_removed()) {
            throw;
        }
        return true;
    }
}

bool FileWatch::has_metadata_changed() const {
    if (!job_) {
        return file_->size_and_time() != size_and_time_;
    }
    return ask_job([&](const RunState& state) { return state.begun > job_->patches; });
}

bool FileWatch::have_cells_changed() const {
    if (!job_) {
        return has_metadata_changed();
    }
    return ask_job([&](const RunState& /*state*/) {
        return read_in_place<Stamp>(*journal_, RunLayout{job_->run}.revocation_stamp(), job_->id)
                   .value_or(Stamp()) != job_->revocations;
    });
}

}  // namespace slabio::detail
