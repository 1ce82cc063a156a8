#include "progress/journal.hpp"

#include <algorithm>

#include "support/fail.hpp"
#include "support/paths.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t extent_size = frame_limit;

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

std::optional<Salvage> read_journal(const std::filesystem::path& file, std::uint64_t id) {
    if (!file_exists(journal_path(file))) {
        return std::nullopt;
    }
    const PosixFile journal = PosixFile::side_file(journal_path(file), PosixFile::Access::read);
    const Extract bytes = journal.from(0);
    std::pair<std::size_t, std::size_t> data;
    return salvage(bytes, id, [&](std::size_t offset) {
        if (offset >= data.second) {
            data = journal.next_data(offset).value_or(std::pair(bytes.size, bytes.size));
        }
        return std::max(offset, data.first);
    });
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

void JournalOwner::take_over(EntryWriter& entries, std::uint64_t id) {
    for (const Bytes& frame : record_frames(entries, id)) {
        file_.write(first_free_offset(), frame);
    }
    file_.sync();  // The new run rests on frames that the killed one may not have synced.
}

std::size_t JournalOwner::first_free_offset() const {
    return round_up(file_.size(), extent_size);
}

JournalWriter::JournalWriter(const std::filesystem::path& file, std::uint64_t id, std::size_t first_offset,
                             int rank, int ranks)
    : file_(PosixFile::side_file(journal_path(file), PosixFile::Access::write)),
      id_(id),
      extent_(first_offset + static_cast<std::size_t>(rank) * extent_size),
      stride_(static_cast<std::size_t>(ranks) * extent_size) {}

void JournalWriter::append(EntryWriter& entries) {
    const std::vector<Bytes> frames = record_frames(entries, id_);
    for (const Bytes& frame : frames) {
        if (used_ + frame.size() > extent_size) {
            extent_ += stride_;
            used_ = 0;
        }
        file_.write(extent_ + used_, frame);
        used_ += frame.size();
    }
    if (!frames.empty()) {
        file_.sync();
    }
}

}  // namespace slabio::detail
