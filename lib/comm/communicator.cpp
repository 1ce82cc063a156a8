#include "comm/communicator.hpp"

#include <algorithm>

#include "comm/mpi_call.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// MPI 3.1 counts in `int`, so larger transfers go in parts: `start(offset, count, request)` begins one.
template <class Start>
void in_parts(std::size_t size, Start start) {
    for (std::size_t done = 0; done < size; done += gibibyte) {
        MPI_Request request = MPI_REQUEST_NULL;
        check_mpi(start(done, static_cast<int>(std::min(gibibyte, size - done)), &request));
        wait_busily({&request, 1});
    }
}

}  // namespace

Communicator::Communicator(MPI_Comm comm) {
    if (!mpi_is_running()) {
        fail(ErrorCode::usage, "MPI is not running: files are opened between MPI_Init and MPI_Finalize");
    }
    int inter = 0;
    if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter != 0) {
        fail(ErrorCode::invalid_argument, "the communicator is MPI_COMM_NULL or an intercommunicator");
    }
    check_mpi(MPI_Comm_dup(comm, &comm_));
    // A rank that returned from a failed transfer would leave its partners waiting for ever.
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &size_);
}

void Communicator::free() {
    if (comm_ != MPI_COMM_NULL && mpi_is_running()) {
        MPI_Comm_free(&comm_);
    }
}

std::uint64_t Communicator::allreduce(std::uint64_t value, MPI_Op op) const {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, op, comm_, &request));
    wait(request);
    return value;
}

Bytes Communicator::broadcast(Bytes bytes, int root) const {
    bytes.resize(allreduce(rank_ == root ? bytes.size() : 0, MPI_SUM));
    in_parts(bytes.size(), [&](std::size_t offset, int count, MPI_Request* request) {
        return MPI_Ibcast(&bytes[offset], count, MPI_BYTE, root, comm_, request);
    });
    return bytes;
}

Bytes Communicator::gather(ByteSpan bytes) const {
    const std::uint64_t own = bytes.size();
    std::vector<std::uint64_t> sizes(is_root() ? static_cast<std::size_t>(size_) : 0);
    MPI_Request sizes_request = MPI_REQUEST_NULL;
    check_mpi(MPI_Igather(&own, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, 0, comm_, &sizes_request));
    wait(sizes_request);
    if (!is_root()) {
        in_parts(own, [&](std::size_t offset, int count, MPI_Request* request) {
            return MPI_Issend(&bytes[offset], count, MPI_BYTE, 0, gather_tag, comm_, request);
        });
        return {};
    }
    Bytes all(bytes.begin(), bytes.end());
    for (int rank = 1; rank < size_; ++rank) {
        const std::size_t begin = all.size();
        all.resize(begin + sizes[static_cast<std::size_t>(rank)]);
        in_parts(all.size() - begin, [&](std::size_t offset, int count, MPI_Request* request) {
            return MPI_Irecv(&all[begin + offset], count, MPI_BYTE, rank, gather_tag, comm_, request);
        });
    }
    return all;
}

std::optional<Error> Communicator::first_error(const std::optional<Error>& own) const {
    const auto failed = static_cast<int>(allreduce(static_cast<std::uint64_t>(own ? rank_ : size_), MPI_MIN));
    if (failed == size_) {
        return std::nullopt;
    }
    Encoder encoder;
    if (own) {
        encoder.number(static_cast<std::uint64_t>(own->code()));
        encoder.text(own->what());
    }
    const Bytes bytes = broadcast(encoder.take(), failed);
    Decoder decoder(bytes);
    const auto code = static_cast<ErrorCode>(decoder.number());
    return Error(code, decoder.text());
}

void Communicator::all_or_none(const std::function<void()>& work) const {
    std::optional<Error> own;
    try {
        work();
    } catch (const std::exception&) {
        own = rank_error(rank_);
    }
    if (const auto error = first_error(own)) {
        throw Error(*error);
    }
}

Bytes Communicator::from_root(const std::function<Bytes()>& work) const {
    Bytes result;
    std::optional<Error> own;
    try {
        result = is_root() ? work() : Bytes();
    } catch (const std::exception&) {
        own = current_error();
    }
    if (const auto error = first_error(own)) {
        throw Error(*error);
    }
    return broadcast(std::move(result));
}

Error rank_error(int rank) {
    return current_error(fmt::format("rank {}", rank));
}

}  // namespace slabio::detail
