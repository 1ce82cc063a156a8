#pragma once

#include <cstdint>
#include <ctime>
#include <string>

#include "support/posix_file.hpp"

namespace slabio::detail {

/// What a lock file says (docs/format.md). A field that is torn or has not been written stays as it is here.
struct LockHolder {
    std::uint64_t token = 0;
    double timeout = -1;
    std::string host{};
    std::string process_space{};  ///< the same for two processes that see each other's numbers
    int process = 0;
    std::time_t since = 0;
    // Its last sign of life.
    std::time_t last_heard = 0;
    std::uint64_t signs = 0;

    static LockHolder this_process(std::uint64_t token, double timeout);
    /// As the server has it now.
    static LockHolder read(const PosixFile& file);
    // These two are durable on return.
    void write(PosixFile& file) const;
    void give_sign_of_life(PosixFile& file);

    /// False also if that cannot be told from here.
    [[nodiscard]] bool has_exited() const;
    /// Such as "process 812 on node7, which locked it at …".
    [[nodiscard]] std::string in_words() const;

    friend bool operator==(const LockHolder&, const LockHolder&) = default;
};

}  // namespace slabio::detail
