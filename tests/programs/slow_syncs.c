// For LD_PRELOAD: each sync of a file or a folder takes 0.2 s longer, as on a busy file server.
#include <sys/syscall.h>
#include <unistd.h>

static int after_a_wait(long call, int descriptor) {
    usleep(200000);
    return (int)syscall(call, descriptor);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
int fsync(int descriptor) {
    return after_a_wait(SYS_fsync, descriptor);
}

int fdatasync(int descriptor) {
    return after_a_wait(SYS_fdatasync, descriptor);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
