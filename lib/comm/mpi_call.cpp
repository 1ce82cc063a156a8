#include "comm/mpi_call.hpp"

#include <array>
#include <thread>

#include "support/fail.hpp"

namespace slabio::detail {

using namespace std::chrono_literals;

void check_mpi(int status, ErrorCode code) {
    if (status != MPI_SUCCESS) {
        std::array<char, MPI_MAX_ERROR_STRING> text{};
        int length = 0;
        MPI_Error_string(status, text.data(), &length);
        fail(code, "MPI: {}", text.data());
    }
}

void check_usable(MPI_Comm comm) {
    if (!mpi_is_running()) {
        fail(ErrorCode::usage, "MPI is not running: slabio works between MPI_Init and MPI_Finalize");
    }
    int inter = 0;
    if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter != 0) {
        fail(ErrorCode::invalid_argument, "the communicator is MPI_COMM_NULL or an intercommunicator");
    }
}

bool may_call_mpi() {
    thread_local const bool may = [] {
        int level = MPI_THREAD_SINGLE;
        int is_main = 0;
        MPI_Query_thread(&level);
        MPI_Is_thread_main(&is_main);
        return is_main != 0 || level == MPI_THREAD_MULTIPLE;
    }();
    return may;
}

void Backoff::pause() {
    if (std::chrono::steady_clock::now() - start_ < 20ms) {
        std::this_thread::yield();
    } else {
        std::this_thread::sleep_for(50us);
    }
}

bool is_done(std::span<MPI_Request> requests) {
    int done = 0;
    check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE));
    return done != 0;
}

void wait(MPI_Request& request) {
    poll_until([&] { return is_done({&request, 1}); });
}

void wait_for_all_ranks(MPI_Comm comm) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Ibarrier(comm, &request));
    wait(request);
}

bool poll_until(const std::function<bool()>& is_over, std::optional<std::chrono::milliseconds> limit) {
    using namespace std::chrono;
    const auto start = steady_clock::now();
    for (Backoff backoff; !is_over(); backoff.pause()) {
        if (limit && duration_cast<milliseconds>(steady_clock::now() - start) >= *limit) {
            return false;
        }
    }
    return true;
}

void wait_busily(std::span<MPI_Request> requests) {
    while (!is_done(requests)) {
        std::this_thread::yield();
    }
}

}  // namespace slabio::detail
