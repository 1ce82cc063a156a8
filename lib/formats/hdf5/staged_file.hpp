#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <optional>

#include "formats/file_image.hpp"
#include "formats/hdf5/driver.hpp"
#include "support/status.hpp"

namespace slabio::detail {

/// The file as HDF5 sees it. What HDF5 writes stays in memory, as a patch.
class StagedFile final : public Medium {
public:
    struct Range {
        std::size_t offset;
        std::size_t size;
    };
    using RawWrite = std::function<void(std::size_t offset, ByteSpan bytes)>;

    explicit StagedFile(FileImage image) : image_(std::move(image)) { end = image_.size(); }

    /// Runs calls of HDF5, and throws what the file system said if it failed under them.
    void run(const std::function<void()>& calls);
    /// The same, but the raw data that HDF5 writes goes to `raw_write`. Its heaps count as that too, so none
    /// may have changed since the last flush.
    void run_writing(const RawWrite& raw_write, const std::function<void()>& calls);
    /// Runs a call that reads or writes one chunk as it is stored, and gives that chunk's place. No byte of
    /// it is moved, so HDF5 1.10 too tells an address in logarithmic time.
    Range trace(const std::function<void()>& call);

    /// Runs calls that give values their places, which are those that the `steering` tells. No byte of them
    /// is moved.
    void run_steered(Steering steered, const std::function<void()>& calls);

    /// For a file that nobody knows yet: has the changes go into it whenever they take much memory.
    void spill_to(PosixFile& file) { spill_ = &file; }
    /// From here on, the space that HDF5 has written to is never given back: see `least_end`.
    void keep_space() {
        keeps_space_ = true;
        least_end = end;
    }

    Patch& changes() { return changes_; }
    /// Gives the changes as the next patch, unless there are none. HDF5 goes on seeing them until the file
    /// has them.
    Patch take_changes();
    /// The file has the first `count` patches.
    void note_carried_out(std::size_t count);

    bool read(std::size_t offset, std::span<std::byte> bytes, bool is_raw_data) noexcept override;
    void write(std::size_t offset, ByteSpan bytes, bool is_raw_data) noexcept override;

private:
    void read_metadata(std::size_t offset, std::span<std::byte> bytes);

    FileImage image_;
    RawWrite raw_write_;
    PosixFile* spill_ = nullptr;
    std::size_t unspilled_bytes_ = 0;
    bool keeps_space_ = false;
    Status status_;
    std::map<std::size_t, Bytes> blocks_;  ///< of the image, by offset
    Patch earlier_;                        ///< the patches up to `earlier_count_` that the file may lack
    Patch later_;                          ///< those after them
    std::size_t earlier_count_ = 0;
    std::size_t count_ = 0;
    Patch changes_;
    bool is_tracing_ = false;
    std::optional<Range> traced_;
};

}  // namespace slabio::detail
