#include "comm/finalize_hook.hpp"

#include <utility>

#include "comm/mpi_call.hpp"

namespace slabio::detail {

FinalizeHook::FinalizeHook(std::function<void()> action) : action_(std::move(action)) {
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, &FinalizeHook::on_delete, &key_, nullptr));
    check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key_, this));
}

FinalizeHook::~FinalizeHook() {
    if (std::exchange(action_, nullptr) && mpi_is_running()) {
        MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
    }
}

int FinalizeHook::on_delete(MPI_Comm /*comm*/, int key, void* hook, void* /*extra*/) {
    if (const auto action = std::exchange(static_cast<FinalizeHook*>(hook)->action_, nullptr)) {
        action();
    }
    return MPI_Comm_free_keyval(&key);
}

}  // namespace slabio::detail
