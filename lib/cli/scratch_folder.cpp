#include "cli/scratch_folder.hpp"

#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <mutex>

#include "support/fail.hpp"
#include "support/file_system.hpp"
#include "support/paths.hpp"
#include "support/status.hpp"

namespace slabio::cli {
namespace {

namespace fs = std::filesystem;

std::mutex folder_mutex;
const fs::path* current_folder = nullptr;

void set_current_folder(const fs::path* folder) {
    const std::lock_guard lock(folder_mutex);
    current_folder = folder;
}

}  // namespace

void remove_scratch_folder() {
    const std::lock_guard lock(folder_mutex);
    if (current_folder == nullptr) {
        return;
    }
    // Other ranks may be removing it too, or still adding files.
    constexpr int most_tries = 10;
    std::error_code error;
    for (int tries = 0; tries < most_tries && fs::exists(*current_folder, error); ++tries) {
        fs::remove_all(*current_folder, error);
    }
}

ScratchFolder::ScratchFolder(const detail::Communicator& comm, const fs::path& directory,
                             const std::string& prefix) {
    try {
        comm.on_root([&] { make(directory, prefix); });
        const detail::ByteSpan own = detail::bytes_of(path_.native());
        const std::string shared = detail::text_of(comm.broadcast({own.begin(), own.end()}));
        if (!owns_) {
            path_ = shared;
            set_current_folder(&path_);
        }
        comm.all_or_none([&] {
            detail::look_up_anew(path_);
            if (std::error_code ignored; !fs::is_directory(path_, ignored)) {
                detail::fail(ErrorCode::io, "{} is not shared with rank 0", directory.string());
            }
        });
    } catch (const std::exception&) {
        remove();
        throw;
    }
}

void ScratchFolder::make(const fs::path& directory, const std::string& prefix) {
    std::string name = detail::real_path(directory) / (prefix + "-XXXXXX");
    if (::mkdtemp(name.data()) == nullptr) {
        const std::string cause = std::generic_category().message(errno);
        detail::fail(ErrorCode::io, "cannot write in the directory {}: {}", directory.string(), cause);
    }
    path_ = name;
    owns_ = true;
    set_current_folder(&path_);
}

void ScratchFolder::remove() noexcept {
    if (owns_ || std::uncaught_exceptions() > 0) {
        remove_scratch_folder();
    }
    set_current_folder(nullptr);
    if (owns_ && ::access(path_.c_str(), F_OK) == 0) {
        static_cast<void>(std::fprintf(stderr, "slabio: could not remove %s\n", path_.c_str()));
    }
}

// Open MPI has a semaphore for each file name on a node, so two jobs had better not share one.
fs::path ScratchFolder::file() const {
    return path_ / path_.filename();
}

std::size_t ScratchFolder::free_bytes() const {
    std::error_code unknown;  // which counts as plenty
    return fs::space(path_, unknown).available;
}

bool ScratchFolder::has_stripes() const {
    constexpr long lustre = 0x0BD00BD0;
    constexpr long beegfs = 0x19830326;
    struct statfs system {};
    return ::statfs(path_.c_str(), &system) == 0 && (system.f_type == lustre || system.f_type == beegfs);
}

void ScratchFolder::clear() const {
    if (owns_) {
        std::error_code ignored;  // An interruption may have removed the folder.
        for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(path_, ignored), {})) {
            fs::remove_all(entry, ignored);
        }
        detail::try_to([&] { detail::sync_directory_of(file()); });
    }
}

}  // namespace slabio::cli
