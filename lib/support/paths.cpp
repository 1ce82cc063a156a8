#include "support/paths.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "support/fail.hpp"
#include "support/spelling.hpp"

namespace slabio::detail {

std::string driver_prefix_of(const std::filesystem::path& path) {
    const std::string start = path.native().substr(0, path.native().find(':') + 1);
    for (const std::string_view driver :
         {"ufs:", "nfs:", "lustre:", "gpfs:", "xfs:", "panfs:", "pvfs2:", "ime:", "daos:", "beegfs:"}) {
        if (lower_case(start) == driver && start != path.native()) {
            return std::string(driver);
        }
    }
    return "";
}

void sync_directory_of(const std::filesystem::path& path) {
    const int directory = ::open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const int cause = directory < 0 || ::fsync(directory) != 0 ? errno : 0;
    if (directory >= 0) {
        ::close(directory);
    }
    // A directory need not be readable, and some file systems have no such sync.
    if (cause != 0 && cause != EACCES && cause != EINVAL && cause != ENOTSUP && cause != ENOSYS) {
        fail(ErrorCode::io, "cannot sync the directory {}: {}", path.parent_path().string(),
             std::generic_category().message(cause));
    }
}

std::filesystem::path real_path(const std::filesystem::path& path) {
    if (path.empty()) {
        fail(ErrorCode::invalid_argument, "the path is empty");
    }
    try {
        const std::string plain = path.native().substr(driver_prefix_of(path).size());
        std::filesystem::path real = std::filesystem::weakly_canonical(std::filesystem::absolute(plain));
        // weakly_canonical leaves a link whose target is yet to be created.
        constexpr int most_links = 40;
        for (int links = 0; links < most_links && std::filesystem::is_symlink(real); ++links) {
            real =
                std::filesystem::weakly_canonical(real.parent_path() / std::filesystem::read_symlink(real));
        }
        return real;
    } catch (const std::filesystem::filesystem_error& error) {
        fail(ErrorCode::io, "cannot follow the path: {}", error.code().message());
    }
}

bool file_exists(const std::filesystem::path& path) {
    std::error_code error;
    const auto status = std::filesystem::status(path, error);
    if (status.type() == std::filesystem::file_type::not_found) {
        return false;
    }
    if (error) {
        fail(ErrorCode::io, "cannot examine {}: {}", path.string(), error.message());
    }
    if (!std::filesystem::is_regular_file(status)) {
        fail(ErrorCode::io, "{} is {}", path.string(),
             std::filesystem::is_directory(status) ? "a directory" : "not a regular file");
    }
    return true;
}

}  // namespace slabio::detail
