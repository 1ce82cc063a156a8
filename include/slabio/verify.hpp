#pragma once

#include <mpi.h>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <slabio/reader.hpp>

namespace slabio {

/// A part of a variable that cannot be relied on.
struct Flaw {
    enum class Kind {
        missing,     ///< nobody wrote it, or its record was revoked or lost
        corrupt,     ///< its values are not those that were put: the checksum differs
        unreadable,  ///< the file system or a format library failed on it
    };

    Kind kind = Kind::missing;
    std::string variable{};
    Box box{};
    /// How many cells of the box are meant: fewer than all for a map, strides or a triangle.
    std::size_t cells = 0;
    std::string cause{};  ///< for `unreadable`
};

/// What `verify` found; the same on every rank.
struct Verification {
    FileInfo info{};
    std::vector<Flaw> flaws{};
    std::size_t checked_cells = 0;  ///< those whose checksum is right
    /// Those that were read, but have no checksum: the rest of a block that was partly overwritten, and
    /// blocks that were put with `sync.checksums` off.
    std::size_t unchecked_cells = 0;

    /// Whether no cell is missing or wrong.
    [[nodiscard]] bool sound() const { return flaws.empty(); }
};

/// Told how many bytes of its share this rank has read, and of how many.
using VerifyProgress = std::function<void(std::size_t done, std::size_t total)>;

/// Collective. Reads all that was written, shared among the ranks, and compares it with the checksums that
/// were taken when it was put. Throws if the file has no usable records, as another program's has not.
Verification verify(MPI_Comm comm, const std::filesystem::path& path, const VerifyProgress& progress = {});
/// The same by this process alone, with no call of MPI.
Verification verify(const std::filesystem::path& path, const VerifyProgress& progress = {});

}  // namespace slabio
