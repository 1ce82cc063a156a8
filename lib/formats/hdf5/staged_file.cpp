#include "formats/hdf5/staged_file.hpp"

#include "support/fail.hpp"

namespace slabio::detail {

void StagedFile::run(const std::function<void()>& calls) {
    const QuietHdf5 quiet;
    failure_.keep(calls);
    is_tracing_ = false;
    std::exchange(failure_, {}).rethrow();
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

Patch StagedFile::take_changes() {
    return changes_.empty() ? Patch() : taken_.emplace_back(std::exchange(changes_, {}));
}

void StagedFile::keep_only(std::size_t count) {
    while (taken_.size() > count) {
        taken_.pop_front();
    }
}

bool StagedFile::read(std::size_t offset, std::span<std::byte> bytes, bool is_raw_data) noexcept {
    if (is_raw_data && is_tracing_) {
        traced_ = {offset, bytes.size()};
        return true;
    }
    failure_.unless_failed([&] { image_.read(offset, bytes); });
    for (const Patch& patch : taken_) {
        patch.lay_over(offset, bytes);
    }
    changes_.lay_over(offset, bytes);
    return !failure_.happened();
}

void StagedFile::write(std::size_t offset, ByteSpan bytes, bool is_raw_data) noexcept {
    failure_.unless_failed([&] {
        if (is_raw_data && is_tracing_) {
            traced_ = {offset, bytes.size()};
        } else if (is_raw_data && raw_write_) {
            raw_write_(offset, bytes);
        } else {
            changes_.put(offset, bytes);
        }
    });
}

}  // namespace slabio::detail
