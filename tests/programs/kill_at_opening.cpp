// For LD_PRELOAD: kills the process in its KILL_AT_OPENING-th opening of a file through Open MPI, with the
// semaphore of that opening locked. Open MPI ends each opening by removing the semaphore's name.
#include <dlfcn.h>
#include <fcntl.h>
#include <semaphore.h>

#include <csignal>
#include <cstdlib>
#include <string>

extern "C" int sem_unlink(const char* name) noexcept {
    static long calls = 0;
    const char* fatal = std::getenv("KILL_AT_OPENING");
    if (fatal != nullptr && std::to_string(++calls) == fatal) {
        sem_trywait(sem_open(name, O_CREAT, S_IRUSR | S_IWUSR, 1));
        static_cast<void>(std::raise(SIGKILL));
    }
    return reinterpret_cast<int (*)(const char*)>(dlsym(RTLD_NEXT, "sem_unlink"))(name);
}
