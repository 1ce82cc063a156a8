#include "writer/open_files.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <set>

#include "comm/mpi_call.hpp"

namespace slabio::detail {
namespace {

struct Registry {
    std::mutex mutex;
    std::set<const OpenFileNote*> notes;
};

/// Never destroyed, since writers with static storage may outlive any static of ours.
Registry& registry() {
    static auto* const instance = new Registry;
    return *instance;
}

/// At exit HDF5 closes its files, collectively: one rank's `exit(1)` would hang there and keep the job alive.
void abort_if_files_are_open() {
    if (!registry().notes.empty() && mpi_is_running()) {
        abort_job("a rank exits without MPI_Finalize while a file is open; aborting the job");
    }
}

}  // namespace

OpenFileNote::OpenFileNote(bool uses_hdf5) {
    if (uses_hdf5) {
        // Handlers run newest first, so this one comes before HDF5's.
        [[maybe_unused]] static const int registered = std::atexit(abort_if_files_are_open);
    }
    const std::lock_guard lock(registry().mutex);
    registry().notes.insert(this);
}

OpenFileNote::~OpenFileNote() {
    const std::lock_guard lock(registry().mutex);
    registry().notes.erase(this);
}

bool OpenFileNote::another_will_wait() const {
    const std::lock_guard lock(registry().mutex);
    return std::any_of(registry().notes.begin(), registry().notes.end(),
                       [this](const OpenFileNote* note) { return note != this && note->will_wait_; });
}

}  // namespace slabio::detail
