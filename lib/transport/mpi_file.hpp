#pragma once

#include <mpi.h>

#include <cstddef>
#include <span>

#include "comm/info.hpp"
#include "transport/library_path.hpp"
#include "transport/transport.hpp"

namespace slabio::detail {

/// A file's bytes through MPI-IO. Every failure throws, a write that was cut short included.
class MpiFile final : public ByteTransport {
public:
    struct Stretch {
        std::size_t offset;
        ByteSpan bytes;
    };

    /// Collective. `mode` is MPI's.
    MpiFile(MPI_Comm comm, LibraryPath path, const Hints& hints, int mode);
    /// Collective, unless the file is closed.
    ~MpiFile() override;
    MpiFile(const MpiFile&) = delete;
    MpiFile& operator=(const MpiFile&) = delete;

    void read(std::size_t offset, std::span<std::byte> bytes) override;
    void write(std::size_t offset, ByteSpan bytes) override;
    /// Collective. The stretches are disjoint and ascending, and have under 2 GiB in all.
    void write_together(std::span<const Stretch> stretches);
    /// One that is in force; empty if there is none of that name.
    [[nodiscard]] std::string hint(const char* name) const;
    /// Collective.
    void close();

private:
    /// Collective. All ranks must have written since the last one, or none.
    bool sync_writes() override;

    LibraryPath path_;
    MPI_File file_ = MPI_FILE_NULL;
    bool is_unsynced_ = false;
};

}  // namespace slabio::detail
