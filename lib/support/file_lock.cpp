#include "support/file_lock.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <mutex>
#include <set>

namespace slabio::detail {
namespace {

struct LockDescriptors {
    std::mutex mutex;
    std::set<int> numbers;
};

LockDescriptors& lock_descriptors();

/// Their numbers stay in use, since the child may yet destroy the objects that own them.
void give_up_locks_in_child() {
    for (const int number : lock_descriptors().numbers) {
        const int stand_in = ::open("/", O_PATH | O_CLOEXEC);
        ::dup3(stand_in, number, O_CLOEXEC);
        ::close(stand_in);
    }
    lock_descriptors().mutex.unlock();
}

/// Never destroyed, since writers with static storage may outlive any static of ours.
LockDescriptors& lock_descriptors() {
    static auto* const instance = [] {
        ::pthread_atfork([] { lock_descriptors().mutex.lock(); }, [] { lock_descriptors().mutex.unlock(); },
                         give_up_locks_in_child);
        return new LockDescriptors;
    }();
    return *instance;
}

}  // namespace

FileLock::FileLock(const PosixFile& file) {
    const std::lock_guard lock(lock_descriptors().mutex);
    lock_descriptors().numbers.insert(file_.emplace(file.reopened(PosixFile::Access::read)).descriptor());
}

FileLock::~FileLock() {
    const std::lock_guard lock(lock_descriptors().mutex);
    // Closing is not enough: a child of posix_spawn has the descriptor until it starts its program.
    static_cast<void>(file_->try_lock(PosixFile::Lock::none));
    lock_descriptors().numbers.erase(file_->descriptor());
    file_.reset();
}

}  // namespace slabio::detail
