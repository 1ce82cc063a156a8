#pragma once

#include <mpi.h>

#include <chrono>
#include <functional>
#include <optional>
#include <span>

#include <slabio/error.hpp>

#include "comm/mpi_running.h"

namespace slabio::detail {

#ifdef OPEN_MPI
inline constexpr bool is_open_mpi = true;
#else
inline constexpr bool is_open_mpi = false;
#endif

/// Throws unless `status` is MPI_SUCCESS.
void check_mpi(int status, ErrorCode code = ErrorCode::internal);

/// Throws unless MPI is running, and `comm` is an intracommunicator.
void check_usable(MPI_Comm comm);

/// Whether this thread may, whatever the program's other threads are doing.
bool may_call_mpi();

/// Paces a polling loop. MPICH's own waits spin, which starves the rank or the disk that is waited for
/// whenever cores are short; this yields the core, and sleeps once the wait is long.
class Backoff {
public:
    void pause();

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

bool is_done(std::span<MPI_Request> requests);

/// For other ranks to arrive, which may take long.
void wait(MPI_Request& request);
/// Collective.
void wait_for_all_ranks(MPI_Comm comm);
/// False if the time ran out first.
bool poll_until(const std::function<bool()>& is_over, std::optional<std::chrono::milliseconds> limit = {});
/// For bulk data, which only moves while both sides poll: never sleeps.
void wait_busily(std::span<MPI_Request> requests);

}  // namespace slabio::detail
