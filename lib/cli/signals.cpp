#include "cli/signals.hpp"

#include <semaphore.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <thread>

#include "cli/scratch_folder.hpp"

namespace slabio::cli {
namespace {

std::atomic<int> caught_signal = 0;
sem_t arrivals;

void note_signal(int signal) {
    const int before = errno;
    caught_signal = signal;
    sem_post(&arrivals);
    errno = before;
}

/// Runs on a thread of its own, since a launcher may follow up with SIGKILL within a second, before the write
/// under way has ended.
void clean_up_after_signals(Interruption then) {
    for (;;) {
        if (sem_wait(&arrivals) != 0) {
            continue;
        }
        remove_scratch_folder();
        if (then == Interruption::ends_the_process) {
            static_cast<void>(std::signal(caught_signal, SIG_DFL));
            static_cast<void>(std::raise(caught_signal));
        }
    }
}

}  // namespace

void catch_signals(Interruption then) {
    sem_init(&arrivals, 0, 0);
    std::thread(clean_up_after_signals, then).detach();
    struct sigaction action {};
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART;
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction before {};
        sigaction(signal, nullptr, &before);
        if (signal != SIGHUP || before.sa_handler != SIG_IGN) {  // as under nohup
            sigaction(signal, &action, nullptr);
        }
    }
    for (const int signal : {SIGPIPE, SIGXFSZ}) {
        static_cast<void>(std::signal(signal, SIG_IGN));
    }
}

bool was_interrupted() {
    return caught_signal != 0;
}

}  // namespace slabio::cli
