#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>

#include "formats/hdf5/handle.hpp"

namespace slabio::detail {

/// What HDF5 takes for its file. It is called from C, so nothing may throw.
class Medium {
public:
    Medium();
    virtual ~Medium() = default;
    Medium(const Medium&) = delete;
    Medium& operator=(const Medium&) = delete;

    /// File access that sends all of HDF5's reads and writes here. This object must outlive the file.
    [[nodiscard]] Handle access();
    /// The same for reading all metadata, with a cache that holds the index of an object's many attributes.
    [[nodiscard]] Handle access_to_read();

    /// False if it failed.
    virtual bool read(std::size_t offset, std::span<std::byte> bytes, bool is_raw_data) noexcept = 0;
    /// HDF5 never hears of a failure, since it does not recover from one.
    virtual void write(std::size_t offset, ByteSpan bytes, bool is_raw_data) noexcept = 0;

    /// Where the file ends, for all HDF5 knows. A flush sets it to the end of the space in use.
    std::size_t end = 0;
    /// HDF5 gives back space that it frees at the end, and could put values there while the file still has
    /// metadata in it. Up to here that has no effect.
    std::size_t least_end = 0;
    bool is_open = false;
    /// Where the file ends by the last superblock that HDF5 has written.
    std::size_t declared_end = 0;

    /// While it is set, values get the places that slabio has given them, and HDF5 keeps no list of those
    /// that it frees.
    struct Steering {
        std::function<std::size_t()> next_address;
        /// Of a chunk that HDF5 is about to free. Told that the file ends there, it gives the space back to
        /// the driver.
        std::size_t replaced_end = 0;
    };
    std::optional<Steering> steering;

private:
    /// Each has its own, since the program may close HDF5 between files. HDF5 still uses it while it closes a
    /// file, after giving up its own reference.
    Handle driver_;
};

}  // namespace slabio::detail
