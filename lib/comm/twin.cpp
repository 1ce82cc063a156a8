#include "comm/twin.hpp"

#include <memory>

#include "comm/mpi_call.hpp"

namespace slabio::detail {
namespace {

int delete_twin(MPI_Comm /*comm*/, int /*key*/, void* twin, void* /*extra*/) {
    delete static_cast<Communicator*>(twin);
    return MPI_SUCCESS;
}

}  // namespace

const Communicator& twin_of(MPI_Comm comm) {
    check_usable(comm);
    static const int key = [] {
        int made = MPI_KEYVAL_INVALID;
        check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_twin, &made, nullptr));
        return made;
    }();
    Communicator* twin = nullptr;
    int found = 0;
    check_mpi(MPI_Comm_get_attr(comm, key, &twin, &found));
    if (found == 0) {
        auto made = std::make_unique<Communicator>(comm);
        check_mpi(MPI_Comm_set_attr(comm, key, made.get()));
        twin = made.release();
    }
    return *twin;
}

}  // namespace slabio::detail
