#include "formats/hdf5/staged_file.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"
#include "support/fail.hpp"

namespace slabio::detail {

void StagedFile::run(const std::function<void()>& calls) {
    const QuietHdf5 quiet;
    status_.insist(calls);
    is_tracing_ = false;
    raw_write_ = nullptr;
    steering.reset();
    std::exchange(status_, {}).throw_if_failed();
}

void StagedFile::run_writing(const RawWrite& raw_write, const std::function<void()>& calls) {
    raw_write_ = raw_write;
    run(calls);
}

StagedFile::Range StagedFile::trace(const std::function<void()>& call) {
    is_tracing_ = true;
    traced_.reset();
    run(call);
    if (!traced_) {
        fail(ErrorCode::internal, "HDF5 did not tell where a chunk is");
    }
    return *traced_;
}

void StagedFile::run_steered(Steering steered, const std::function<void()>& calls) {
    steering = std::move(steered);
    is_tracing_ = true;
    run(calls);
}

Patch StagedFile::take_changes() {
    count_ += changes_.empty() ? 0U : 1U;
    later_.merge(changes_);
    return std::exchange(changes_, {});
}

void StagedFile::note_carried_out(std::size_t count) {
    if (count >= earlier_count_ && earlier_count_ < count_) {
        earlier_ = std::exchange(later_, {});
        earlier_count_ = count_;
        blocks_.clear();
    }
}

// HDF5 reads a few bytes at a time, and on a network each read is a request.
void StagedFile::read_metadata(std::size_t offset, std::span<std::byte> bytes) {
    constexpr std::size_t block_bytes = 32 * kibibyte;
    constexpr std::size_t most_blocks = 32;
    while (!bytes.empty()) {
        const std::size_t start = offset / block_bytes * block_bytes;
        auto block = blocks_.find(start);
        if (block == blocks_.end()) {
            if (blocks_.size() == most_blocks) {
                blocks_.clear();
            }
            Bytes read(block_bytes);
            image_.read(start, read);
            block = blocks_.emplace(start, std::move(read)).first;
        }
        const std::size_t count = std::min(bytes.size(), start + block_bytes - offset);
        std::copy_n(&block->second[offset - start], count, bytes.data());
        offset += count;
        bytes = bytes.subspan(count);
    }
}

bool StagedFile::read(std::size_t offset, std::span<std::byte> bytes, bool is_raw_data) noexcept {
    if (is_raw_data && is_tracing_) {
        traced_ = {offset, bytes.size()};
        return true;
    }
    status_.attempt([&] { is_raw_data ? image_.read(offset, bytes) : read_metadata(offset, bytes); });
    for (const Patch* patch : {&earlier_, &later_, &changes_}) {
        patch->lay_over(offset, bytes);
    }
    return !status_.failure();
}

void StagedFile::write(std::size_t offset, ByteSpan bytes, bool is_raw_data) noexcept {
    status_.attempt([&] {
        if (is_raw_data && is_tracing_) {
            traced_ = {offset, bytes.size()};
        } else if (is_raw_data && raw_write_) {
            raw_write_(offset, bytes);
        } else {
            changes_.put(offset, bytes);
            least_end = keeps_space_ ? std::max(least_end, offset + bytes.size()) : 0;
        }
        if (spill_ != nullptr && (unspilled_bytes_ += bytes.size()) > 64 * mebibyte) {
            carry_out(*spill_, std::exchange(changes_, {}));
            blocks_.clear();
            unspilled_bytes_ = 0;
        }
    });
}

}  // namespace slabio::detail
