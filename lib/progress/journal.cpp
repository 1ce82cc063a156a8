#include "progress/journal.hpp"

#include <algorithm>

#include "support/fail.hpp"
#include "support/paths.hpp"

namespace slabio::detail {
namespace {

PosixFile open_locked(const std::filesystem::path& path) {
    // The holder may remove the journal between our open and our lock; a lock on that file would guard
    // nothing.
    constexpr int most_tries = 10;
    for (int tries = 0; tries < most_tries; ++tries) {
        PosixFile file = PosixFile::side_file(path, PosixFile::Access::write_or_create);
        if (!file.try_lock()) {
            break;
        }
        if (file.is_at_its_path()) {
            return file;
        }
    }
    fail(ErrorCode::locked, "another writer has the file open: it holds the lock on {}", path.string());
}

}  // namespace

std::filesystem::path journal_path(const std::filesystem::path& file) {
    return file.string() + ".slabio-journal";
}

JournalOwner::JournalOwner(const std::filesystem::path& file) : file_(open_locked(journal_path(file))) {}

JournalOwner::~JournalOwner() {
    std::error_code ignored;
    if (std::filesystem::file_size(file_.path_by_descriptor(), ignored) == 0) {
        remove();
    }
}

void JournalOwner::restart(const Ledger& ledger, std::uint64_t id) {
    const Stream index = index_of(ledger, id);
    file_.resize(0);
    file_.write(0, index);
    file_.sync();
    sync_directory_of(file_.path());
}

void JournalOwner::go_on(const std::optional<RunState>& state, EntryWriter& entries, std::uint64_t id) {
    if (state) {
        note(*state, id);
    }
    for (const Bytes& frame : record_frames(entries, id)) {
        file_.write(first_free_offset(), frame);
    }
    file_.sync();
}

std::size_t JournalOwner::first_free_offset() const {
    return round_up(file_.size(), extent_bytes);
}

}  // namespace slabio::detail
