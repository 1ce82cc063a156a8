#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "support/posix_file.hpp"

namespace slabio::detail {

/// A path as MPI-IO and the format libraries can be given it. They take what comes before a colon for a file
/// system, NetCDF-C takes a backslash for a slash, and Open MPI makes longer names from a file's. Such a path
/// goes by way of a descriptor, so this object must last until the library has closed the file.
class LibraryPath {
public:
    LibraryPath(const std::filesystem::path& path, PosixFile::Access access);
    /// Of a file that stays open as long. It cannot fail, and so keep one rank out of a collective opening.
    LibraryPath(const PosixFile& file, std::string_view driver_prefix);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] const char* c_str() const { return path_.c_str(); }

private:
    std::optional<PosixFile> file_;
    std::filesystem::path path_;
};

}  // namespace slabio::detail
