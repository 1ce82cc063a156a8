// For LD_PRELOAD: kills the process in place of its KILL_AT_WRITE-th change to a file whose name ends in
// KILL_IN_FILE.
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

void count_change(int descriptor) {
    static long changes = 0;
    const char* fatal = std::getenv("KILL_AT_WRITE");
    const char* ending = std::getenv("KILL_IN_FILE");
    std::error_code ignored;
    const auto path = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
    if (fatal != nullptr && ending != nullptr && path.native().ends_with(ending) &&
        ++changes == std::stol(fatal)) {
        static_cast<void>(std::raise(SIGKILL));
    }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" ssize_t pwrite(int descriptor, const void* bytes, std::size_t size, off_t offset) {
    count_change(descriptor);
    return syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}

extern "C" int ftruncate(int descriptor, off_t size) noexcept {
    count_change(descriptor);
    return static_cast<int>(syscall(SYS_ftruncate, descriptor, size));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
