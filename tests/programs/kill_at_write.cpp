// For LD_PRELOAD: kills the process in place of its KILL_AT_WRITE-th call that changes or syncs a file whose
// path matches the shell pattern KILL_IN_FILE. With KILL_RANK, only that rank dies.
#include <fnmatch.h>

#include <csignal>
#include <cstdlib>
#include <string>

#include "support/disk.hpp"

namespace {

std::string from_environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

int count_call(const slabio::test::DiskCall& call, const slabio::test::MakeCall& make) {
    static long calls = 0;
    const std::string victim = from_environment("KILL_RANK");
    const bool is_victim = victim.empty() || victim == from_environment("PMI_RANK") ||
                           victim == from_environment("OMPI_COMM_WORLD_RANK");
    if (is_victim && fnmatch(from_environment("KILL_IN_FILE").c_str(), call.path.c_str(), 0) == 0 &&
        std::to_string(++calls) == from_environment("KILL_AT_WRITE")) {
        static_cast<void>(std::raise(SIGKILL));
    }
    return make();
}

// NOLINTNEXTLINE(cert-err58-cpp): a library that is preloaded has no other place to start
const slabio::test::HookedDisk disk(count_call);

}  // namespace
