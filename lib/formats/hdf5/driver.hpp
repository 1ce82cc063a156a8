#pragma once

#include <cstddef>
#include <span>

#include "formats/hdf5/handle.hpp"

namespace slabio::detail {

/// What HDF5 takes for its file. It is called from C, so nothing may throw.
class Medium {
public:
    Medium() = default;
    virtual ~Medium() = default;
    Medium(const Medium&) = delete;
    Medium& operator=(const Medium&) = delete;

    /// False if it failed.
    virtual bool read(std::size_t offset, std::span<std::byte> bytes) noexcept = 0;
    /// HDF5 never hears of a failure, since it does not recover from one.
    virtual void write(std::size_t offset, ByteSpan bytes, bool is_raw_data) noexcept = 0;

    /// Where the file ends, for all HDF5 knows. A flush sets it to the end of the space in use.
    std::size_t end = 0;
};

/// File access that sends all of HDF5's reads and writes to `medium`, which must outlive the file.
Handle access_through(Medium& medium);

}  // namespace slabio::detail
