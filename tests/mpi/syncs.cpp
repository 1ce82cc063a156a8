#include "mpi/syncs.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

slabio::test::Syncs& slabio::test::syncs() {
    static Syncs instance;
    return instance;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's name is reserved
extern "C" int fdatasync(int descriptor) {
    slabio::test::Syncs& syncs = slabio::test::syncs();
    const auto path = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor));
    const bool is_journal = path.extension() == ".slabio-journal";
    if (syncs.fail || (syncs.fail_data && !is_journal)) {
        errno = ENOSPC;
        return -1;
    }
    ++(is_journal ? syncs.of_journal : syncs.of_data);
    return static_cast<int>(syscall(SYS_fdatasync, descriptor));
}
