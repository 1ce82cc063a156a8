#pragma once

#include <mpi.h>

#include <functional>

namespace slabio::detail {

/// Runs an action, which must not throw, at the start of MPI_Finalize if this object still exists then.
///
/// It hangs on MPI_COMM_SELF, whose attributes MPI deletes first and newest first. HDF5 shuts down the same
/// way, so a hook made after a file was opened runs while that file still works.
class FinalizeHook {
public:
    explicit FinalizeHook(std::function<void()> action);
    ~FinalizeHook();
    FinalizeHook(const FinalizeHook&) = delete;
    FinalizeHook& operator=(const FinalizeHook&) = delete;

private:
    static int on_delete(MPI_Comm comm, int key, void* hook, void* extra);

    std::function<void()> action_;
    int key_ = MPI_KEYVAL_INVALID;
};

}  // namespace slabio::detail
