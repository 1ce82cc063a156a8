#include "transport/mpi_opening.hpp"

#include <semaphore.h>

#include <climits>

#include "comm/mpi_call.hpp"

namespace slabio::detail {
namespace {

/// While it opens a file, Open MPI locks a semaphore of the node that is named after the path's last part. A
/// job that dies then leaves it locked, and every later opening of that name, in any directory, hangs. A
/// living holder keeps a semaphore whose name is removed, and is about to remove the name itself.
void remove_locked_semaphore(const std::filesystem::path& path) {
    constexpr std::size_t longest_name = NAME_MAX - 4;
    const std::string name = ("OMPIO_" + path.filename().native()).substr(0, longest_name);
    sem_t* semaphore = sem_open(name.c_str(), 0);
    if (semaphore == SEM_FAILED) {
        return;
    }
    if (int value = 0; sem_getvalue(semaphore, &value) == 0 && value <= 0) {
        sem_unlink(name.c_str());
    }
    sem_close(semaphore);
}

Hints with_safeguards(Hints hints) {
    // Write sieving reads a stretch of the file, changes parts of it and writes it all back, undoing whatever
    // another rank wrote in between.
    hints["romio_ds_write"] = "disable";
    // A write that fails in ROMIO's own exchange hangs the other ranks, and slabio's has been made by then.
    hints.try_emplace("romio_cb_write", "disable");
    // One that fails in Open MPI's leaves a request behind, and then no file of the process can be synced.
    // Before 5.0.10, anything but "false" switches its exchange off; from then on, "false" in any case does.
    // So this spelling is off for both.
    if (is_open_mpi) {
        hints.try_emplace("collective_buffering", "False");
    }
    // Any rank may write independently.
    hints["romio_no_indep_rw"] = "false";
    return hints;
}

}  // namespace

MpiOpening::MpiOpening(const std::filesystem::path& path, Hints hints)
    : info_(with_safeguards(std::move(hints))) {
    if (is_open_mpi) {
        remove_locked_semaphore(path);
    }
}

}  // namespace slabio::detail
