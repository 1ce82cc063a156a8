#include "comm/communicator.hpp"

#include <algorithm>
#include <array>

#include "comm/mpi_call.hpp"
#include "support/arithmetic.hpp"
#include "support/checksum.hpp"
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

MPI_Comm duplicate_of(MPI_Comm comm) {
    check_usable(comm);
    MPI_Comm duplicate = MPI_COMM_NULL;
    check_mpi(MPI_Comm_dup(comm, &duplicate));
    return duplicate;
}

/// The group of a communicator.
struct Members {
    Members() = default;
    explicit Members(MPI_Comm comm) { check_mpi(MPI_Comm_group(comm, &group)); }
    ~Members() {
        if (group != MPI_GROUP_EMPTY) {
            MPI_Group_free(&group);
        }
    }
    Members(const Members&) = delete;
    Members& operator=(const Members&) = delete;

    MPI_Group group = MPI_GROUP_EMPTY;
};

}  // namespace

Communicator::Communicator(MPI_Comm comm) : Communicator(duplicate_of(comm), Adopted{}) {}

Communicator::Communicator(std::optional<MPI_Comm> comm) : is_alone_(!comm) {
    if (comm) {
        adopt(duplicate_of(*comm));
    }
}

Communicator::Communicator(MPI_Comm comm, Adopted /*unused*/) {
    adopt(comm);
}

void Communicator::adopt(MPI_Comm comm) {
    comm_ = comm;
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

std::vector<int> Communicator::ranks_of(MPI_Comm group, const std::vector<int>& ranks) const {
    const Members theirs(group);
    const Members own(comm_);
    if (group != comm_) {
        Members strangers;
        check_mpi(MPI_Group_difference(theirs.group, own.group, &strangers.group));
        int count = 0;
        MPI_Group_size(strangers.group, &count);
        if (count > 0) {
            fail(ErrorCode::invalid_argument, "{} of the group's ranks are not among the file's", count);
        }
    }
    std::vector<int> translated(ranks.size());
    if (!ranks.empty()) {
        check_mpi(MPI_Group_translate_ranks(theirs.group, static_cast<int>(ranks.size()), ranks.data(),
                                            own.group, translated.data()));
    }
    return translated;
}

std::uint64_t Communicator::allreduce(std::uint64_t value, MPI_Op op) const {
    if (is_alone_) {
        return value;
    }
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, op, comm_, &request));
    wait(request);
    return value;
}

std::uint64_t Communicator::sum_before(std::uint64_t value) const {
    std::uint64_t sum = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iscan(&value, &sum, 1, MPI_UINT64_T, MPI_SUM, comm_, &request));
    wait(request);
    return sum - value;
}

Bytes Communicator::broadcast(Bytes bytes, int root) const {
    if (is_alone_) {
        return bytes;
    }
    bytes.resize(allreduce(rank_ == root ? bytes.size() : 0, MPI_SUM));
    in_parts(bytes.size(), [&](std::size_t offset, int count, MPI_Request* request) {
        return MPI_Ibcast(&bytes[offset], count, MPI_BYTE, root, comm_, request);
    });
    return bytes;
}

void Communicator::send(ByteSpan bytes, int rank) const {
    const std::uint64_t size = bytes.size();
    MPI_Request announcement = MPI_REQUEST_NULL;
    check_mpi(MPI_Issend(&size, 1, MPI_UINT64_T, rank, gather_tag, comm_, &announcement));
    wait(announcement);
    in_parts(size, [&](std::size_t offset, int count, MPI_Request* request) {
        return MPI_Isend(&bytes[offset], count, MPI_BYTE, rank, gather_tag, comm_, request);
    });
}

void Communicator::receive_behind(Bytes& bytes, int rank) const {
    std::uint64_t size = 0;
    MPI_Request announcement = MPI_REQUEST_NULL;
    check_mpi(MPI_Irecv(&size, 1, MPI_UINT64_T, rank, gather_tag, comm_, &announcement));
    wait(announcement);
    const std::size_t begin = bytes.size();
    bytes.resize(begin + size);
    in_parts(size, [&](std::size_t offset, int count, MPI_Request* request) {
        return MPI_Irecv(&bytes[begin + offset], count, MPI_BYTE, rank, gather_tag, comm_, request);
    });
}

void Communicator::gather(const std::function<void(const Take&)>& pour, const Take& take) const {
    constexpr std::size_t message_bytes = 256 * kibibyte;
    const int parent = rank_ & (rank_ - 1);
    Encoder waiting;
    const Take pass_on = [&](ByteSpan part) {
        waiting.blob(part);
        if (waiting.size() >= message_bytes) {
            send(waiting.take(), parent);
        }
    };
    const Take& next = is_root() ? take : pass_on;
    pour(next);
    for (const int child : children_in_tree(rank_, size_)) {
        for (Bytes message; receive_behind(message, child), !message.empty(); message.clear()) {
            for (Decoder decoder(message); !decoder.done();) {
                next(decoder.blob());
            }
        }
    }
    if (!is_root()) {
        if (waiting.size() > 0) {
            send(waiting.take(), parent);
        }
        send({}, parent);
    }
}

Bytes Communicator::gather(ByteSpan bytes) const {
    Bytes all;
    gather([&](const Take& take) { take(bytes); },
           [&](ByteSpan each) { all.insert(all.end(), each.begin(), each.end()); });
    return all;
}

std::vector<int> children_in_tree(int rank, int ranks) {
    std::vector<int> children;
    for (std::int64_t bit = 1; (rank & bit) == 0 && rank + bit < ranks; bit *= 2) {
        children.push_back(static_cast<int>(rank + bit));
    }
    return children;
}

Bytes Communicator::fold(Bytes bytes, const std::function<Bytes(ByteSpan)>& merge) const {
    const std::vector<int> children = children_in_tree(rank_, size_);
    for (const int child : children) {
        receive_behind(bytes, child);
    }
    if (is_root() || !children.empty()) {
        bytes = merge(bytes);
    }
    if (!is_root()) {
        send(std::exchange(bytes, {}), rank_ & (rank_ - 1));
    }
    return bytes;
}

std::optional<Error> Communicator::first_error(const std::optional<Error>& own) const {
    const auto failed = static_cast<int>(allreduce(static_cast<std::uint64_t>(own ? rank_ : size_), MPI_MIN));
    if (failed == size_) {
        return std::nullopt;
    }
    auto [code, message] = unpack<std::pair<ErrorCode, std::string>>(
        broadcast(own ? pack(own->code(), std::string(own->what())) : Bytes(), failed));
    return Error(code, message);
}

void Communicator::agree(const Status& status) const {
    if (const auto error = first_error(status.failure())) {
        throw Error(*error);
    }
}

void Communicator::all_or_none(const std::function<void()>& work) const {
    Status status = is_alone_ ? Status() : Status(rank_);
    status.attempt(work);
    agree(status);
}

bool Communicator::agree_on_claim(int name, const std::function<Claim()>& work) const {
    Claim claim;
    Status status(name);
    status.attempt([&] { claim = work(); });
    // If two hashes differ, some bit is set both in a hash and in a complement.
    const std::uint64_t hash = checksum(bytes_of(claim.text));
    std::array<std::uint64_t, 4> all{hash, ~hash, status.failure() ? 1U : 0U, claim.flag ? 1U : 0U};
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, all.data(), all.size(), MPI_UINT64_T, MPI_BOR, comm_, &request));
    wait(request);
    if (all[2] != 0) {
        agree(status);
    }
    if ((all[0] & all[1]) != 0) {
        const std::string mine = fmt::format("rank {} {}", name, claim.text);
        const std::string first = text_of(broadcast({bytes_of(mine).begin(), bytes_of(mine).end()}));
        const bool differs = allreduce(is_root() ? hash : 0, MPI_BOR) != hash;
        Status mismatch;
        mismatch.attempt([&] { differs ? fail(ErrorCode::usage, "{}, while {}", mine, first) : void(); });
        agree(mismatch);
    }
    return all[3] != 0;
}

void Communicator::on_root(const std::function<void()>& work) const {
    Status status;
    if (is_root()) {
        status.attempt(work);
    }
    agree(status);
}

Bytes Communicator::from_root(const std::function<Bytes()>& work) const {
    Bytes result;
    on_root([&] { result = work(); });
    return broadcast(std::move(result));
}

}  // namespace slabio::detail
