#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "comm/communicator.hpp"

namespace slabio::cli {

/// Removes the scratch folder, if there is one. Any rank may, from any thread.
void remove_scratch_folder();

/// A new folder for timed writes, so that cleaning up touches nothing else. A process has one at a time.
class ScratchFolder {
public:
    /// Collective. Its name starts with `prefix`. Throws unless all ranks see it.
    ScratchFolder(const detail::Communicator& comm, const std::filesystem::path& directory,
                  const std::string& prefix);
    /// Rank 0 removes it, and so does a rank that has failed, since that may end the job.
    ~ScratchFolder() { remove(); }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] std::filesystem::path file() const;
    [[nodiscard]] std::size_t free_bytes() const;
    /// Whether a file can choose how many of the file system's servers it lies on.
    [[nodiscard]] bool has_stripes() const;

    /// Empties it, and waits for the file system, so that the next trial does not pay for that.
    void clear() const;

private:
    void make(const std::filesystem::path& directory, const std::string& prefix);
    void remove() noexcept;

    std::filesystem::path path_;
    bool owns_ = false;
};

}  // namespace slabio::cli
