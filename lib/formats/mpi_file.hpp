#pragma once

#include <mpi.h>

#include <cstddef>
#include <span>

#include "formats/backend.hpp"
#include "formats/library_path.hpp"

namespace slabio::detail {

/// A file's bytes through MPI-IO. Every failure throws, a write that was cut short included.
class MpiFile {
public:
    struct Stretch {
        std::size_t offset;
        ByteSpan bytes;
    };

    /// Collective. `mode` is MPI's.
    MpiFile(const OpenRequest& request, int mode);
    /// Collective, unless the file is closed.
    ~MpiFile();
    MpiFile(const MpiFile&) = delete;
    MpiFile& operator=(const MpiFile&) = delete;

    /// Gives zeros beyond the end of the file.
    void read(std::size_t offset, std::span<std::byte> bytes);
    void write(std::size_t offset, ByteSpan bytes);
    /// Collective. The stretches are disjoint and ascending, and have under 2 GiB in all.
    void write_together(std::span<const Stretch> stretches);
    /// Collective.
    void close();

private:
    LibraryPath path_;
    MPI_File file_ = MPI_FILE_NULL;
};

}  // namespace slabio::detail
