#pragma once

#include <filesystem>
#include <string>

namespace slabio::detail {

/// What names ROMIO's driver at the start of a path, such as "lustre:"; empty if there is none.
std::string driver_prefix_of(const std::filesystem::path& path);

/// The absolute path behind any such prefix and symbolic links, also where the file does not exist yet.
std::filesystem::path real_path(const std::filesystem::path& path);

/// Whether a file is there. Throws if it is a directory, a device or the like.
bool file_exists(const std::filesystem::path& path);

/// Makes the creation, renaming or removal of `path` durable, where the file system allows. Throws if
/// the disk fails.
void sync_directory_of(const std::filesystem::path& path);

}  // namespace slabio::detail
