#pragma once

#include <filesystem>

#include "random/model.hpp"

namespace slabio::test {

/// One run on a file, and what it starts from. The test's own files lie beside that file.
struct Trial {
    std::filesystem::path path;
    Design design;
    Job job;
    Contents start;
    Program program;

    /// Adds to the log, which outlasts a kill as the launcher's output might not.
    void tell(const std::string& text) const;
    /// Tells why, and ends the process.
    [[noreturn]] void fail(const std::string& cause) const;

    /// Where rank 0 notes how many steps had ended, if the reader saw more.
    [[nodiscard]] std::filesystem::path ended_file() const {
        return path.parent_path() / ("ended." + std::to_string(job.number));
    }
    /// Where a rank notes the number of each call before it makes it.
    [[nodiscard]] std::filesystem::path progress_file(std::size_t rank) const {
        return path.parent_path() / ("progress." + std::to_string(job.number) + "." + std::to_string(rank));
    }
};

/// Collective. Makes this rank's calls, and fails if one of them gives another answer than the model.
void perform(const Trial& trial);

/// After the job, and without MPI. Throws unless the file holds what the run may have left, and returns that.
Contents judge(const Trial& trial);

}  // namespace slabio::test
