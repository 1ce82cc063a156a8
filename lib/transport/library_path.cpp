#include "transport/library_path.hpp"

#include "comm/mpi_call.hpp"

namespace slabio::detail {
namespace {

bool is_misread(const std::filesystem::path& path) {
    constexpr std::size_t longest_safe_name = 200;
    return path.native().find_first_of(":\\") != std::string::npos ||
           path.filename().native().size() > longest_safe_name;
}

}  // namespace

LibraryPath::LibraryPath(const std::filesystem::path& path, PosixFile::Access access)
    : path_(is_misread(path) ? file_.emplace(path, access).path_by_descriptor() : path) {}

// Open MPI's own MPI-IO would take the prefix for a part of the name.
LibraryPath::LibraryPath(const PosixFile& file, std::string_view driver_prefix)
    : path_(std::string(is_open_mpi ? "" : driver_prefix) +
            (is_misread(file.path()) ? file.path_by_descriptor() : file.path()).native()) {}

}  // namespace slabio::detail
