#include "formats/hdf5/staged_file.hpp"

#include <algorithm>
#include <array>

namespace slabio::detail {

StagedFile::StagedFile(const OpenRequest& request) : raw_(request.raw_file()) {
    file_.emplace(request, MPI_MODE_RDWR);
    committed_end_ = end = raw_->size();
}

StagedFile::StagedFile(std::shared_ptr<PosixFile> file, bool writes) : raw_(std::move(file)) {
    auto pending = writes ? std::nullopt : pending_patch(*raw_);
    committed_end_ = end = pending ? pending->file_size : raw_->size();
    if (pending) {
        changes_ = std::move(pending->patch);
    }
}

void StagedFile::run(Raw raw, const std::function<void()>& calls) {
    mode_ = raw;
    failure_.keep(calls);
    failure_.unless_failed([&] { write_padded(); });
    padded_.clear();
    mode_ = Raw::staged;
    std::exchange(failure_, {}).rethrow();
}

bool StagedFile::read(std::size_t offset, std::span<std::byte> bytes) noexcept {
    failure_.unless_failed([&] { file_ ? file_->read(offset, bytes) : raw_->read_or_zeros(offset, bytes); });
    changes_.lay_over(offset, bytes);
    return !failure_.happened();
}

void StagedFile::write(std::size_t offset, ByteSpan bytes, bool is_raw_data) noexcept {
    failure_.unless_failed([&] {
        if (!is_raw_data || mode_ == Raw::staged) {
            changes_.put(offset, bytes);
        } else if (mode_ == Raw::written) {
            file_->write(offset, bytes);
        } else if (mode_ == Raw::padded) {
            add_padded(offset, bytes);
        } else if (mode_ == Raw::collected) {
            collected_.push_back({offset, bytes});
        } else {
            place_chunk(offset, bytes);
        }
    });
}

void StagedFile::add_padded(std::size_t offset, ByteSpan bytes) {
    if (offset < padded_offset_ + padded_.size() || offset + bytes.size() > padded_offset_ + mebibyte) {
        write_padded();
    }
    padded_offset_ = padded_.empty() ? offset : padded_offset_;
    padded_.resize(offset - padded_offset_);
    padded_.insert(padded_.end(), bytes.begin(), bytes.end());
}

void StagedFile::write_padded() {
    if (!padded_.empty()) {
        file_->write(padded_offset_, padded_);
    }
    padded_.clear();
}

// HDF5 frees a replaced chunk's place and uses it again at once, while the file still points there.
void StagedFile::place_chunk(std::size_t offset, ByteSpan bytes) {
    const std::array place{offset, bytes.size()};
    placements_ = checksum(std::as_bytes(std::span(place)), placements_);
    const bool waits = offset < committed_end_;
    held_bytes_ += waits ? bytes.size() : 0;
    if (mode_ == Raw::own_chunk && waits) {
        held_chunks_.put(offset, bytes);
    } else if (mode_ == Raw::own_chunk) {
        has_unsynced_chunks_ = true;
        file_->write(offset, bytes);
    }
}

void StagedFile::write_collected() {
    std::vector<MpiFile::Stretch> stretches = std::exchange(collected_, {});
    std::ranges::sort(stretches, {}, &MpiFile::Stretch::offset);
    FirstFailure failure;
    failure.keep([&] {
        for (std::size_t i = 0; i < stretches.size();) {
            const std::size_t begin = stretches[i].offset;
            std::size_t stop = begin;
            for (; i < stretches.size() && stretches[i].offset == stop; ++i) {
                stop += stretches[i].bytes.size();
            }
            raw_->reserve(begin, stop - begin);
        }
    });
    if (failure.happened()) {
        stretches.clear();
    }
    failure.keep([&] { file_->write_together(stretches); });
    failure.rethrow();
}

std::uint64_t StagedFile::signature() const {
    std::uint64_t signature = placements_ + end;
    for (const auto& [offset, bytes] : changes_.edits()) {
        signature = checksum(bytes, signature + offset);
    }
    return signature;
}

Bytes StagedFile::prepare_to_commit() {
    if (std::exchange(has_unsynced_chunks_, false)) {
        raw_->sync();
    }
    return std::exchange(held_chunks_, {}).encode();
}

void StagedFile::commit(ByteSpan held_chunks) {
    if (held_chunks.empty()) {
        detail::commit(*raw_, changes_, end);
        return;
    }
    // Metadata comes last: it may have been given a place at the end of the file that a chunk gave up.
    Patch patch;
    patch.merge(held_chunks);
    for (const auto& [offset, bytes] : changes_.edits()) {
        patch.put(offset, bytes);
    }
    detail::commit(*raw_, patch, end);
}

void StagedFile::forget_changes() {
    changes_ = {};
    held_bytes_ = 0;
    committed_end_ = end;
}

}  // namespace slabio::detail
