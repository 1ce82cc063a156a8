// For LD_PRELOAD: `fsync` and `fdatasync` report success and do nothing, in this process and in all that it
// starts. Only a loss of power could tell, and most tests would spend much of their time on them.
//
// It installs a filter in the kernel and replaces no function. So it also serves programs that define those
// functions themselves (support/disk.cpp), that preload something else, or that have a sanitizer.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

__attribute__((constructor)) static void skip_syncs(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fsync, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fdatasync, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),  // with an `errno` of 0
    };
    const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    // Where the kernel refuses, the syncs stay real, and the tests only take longer.
    prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L);
    prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &filter);
    unsetenv("LD_PRELOAD");  // Children inherit the filter.
}
