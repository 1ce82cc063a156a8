#include "combine/reduction.hpp"

#include <algorithm>
#include <array>

#include "comm/butterfly.hpp"
#include "comm/mpi_call.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// One rank's part in a reduction.
class Reduction {
public:
    Reduction(const Communicator& comm, const Combiner& combiner, std::optional<int> root, Status& status)
        : comm_(comm),
          combiner_(combiner),
          root_(root),
          status_(status),
          hops_(combiner.builtin() ? std::vector<Hop>() : butterfly(comm.rank(), comm.size(), root)) {}

    /// `output` is empty on a rank that gets no result.
    void run(const Input& input, const Memory& output) {
        const std::byte* result = combiner_.builtin() ? by_mpi(input, output) : by_hops(input);
        if (output.bytes > 0 && !status_.failure() && result != contiguous(output)) {
            scatter(result, output);
        }
    }

private:
    /// A rank that has failed sends what the room happens to hold.
    std::byte* packed(const Input& values, std::byte* room) {
        status_.attempt([&] { room = combiner_.packed(values, room); });
        return room;
    }

    const std::byte* by_mpi(const Input& input, const Memory& output) {
        MPI_Op op = combiner_.builtin()->op;
        MPI_Datatype datatype = combiner_.builtin()->datatype;
        const auto count = static_cast<int>(input.memory.bytes / combiner_.element_bytes());
        std::byte* place = output.bytes > 0 ? combiner_.place_of({output}) : nullptr;
        // Never MPI_IN_PLACE, which all ranks would have to choose alike.
        const std::byte* own = packed(input, combiner_.buffer(0));
        std::byte* result = place != nullptr && place != own ? place : combiner_.buffer(1);
        MPI_Request request = MPI_REQUEST_NULL;
        check_mpi(root_ ? MPI_Ireduce(own, result, count, datatype, op, *root_, comm_.handle(), &request)
                        : MPI_Iallreduce(own, result, count, datatype, op, comm_.handle(), &request));
        wait_busily({&request, 1});
        return result;
    }

    // MPI would hand the program's operation two operands of one layout, could not pass its exceptions on,
    // and may call it from another thread.
    const std::byte* by_hops(Input own) {
        const std::size_t bytes = own.memory.bytes;
        std::byte* mine = combiner_.buffer(0);  // has `own`, once that has left the caller's memory
        std::byte* other = combiner_.buffer(1);
        for (const Hop& hop : hops_) {
            if (hop.sends) {
                own = {memory_at(packed(own, mine), bytes)};
            }
            exchange(hop, hop.sends ? contiguous(own.memory) : nullptr, other, bytes);
            if (hop.arrival == Hop::Arrival::left) {
                status_.attempt([&] {
                    if (combiner_.packed(own, mine) != mine) {
                        gather(own.memory, mine);
                    }
                    combiner_.combine({memory_at(other, bytes)}, nullptr, memory_at(mine, bytes), nullptr);
                });
            } else if (hop.arrival == Hop::Arrival::right) {
                status_.attempt([&] { combiner_.combine(own, mine, memory_at(other, bytes), nullptr); });
            }
            if (hop.arrival == Hop::Arrival::right || hop.arrival == Hop::Arrival::result) {
                std::swap(mine, other);
            }
            if (hop.arrival != Hop::Arrival::none) {
                own = {memory_at(mine, bytes)};
            }
        }
        return packed(own, mine);
    }

    void exchange(const Hop& hop, const std::byte* from, std::byte* to, std::size_t bytes) const {
        std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        const auto count = static_cast<int>(bytes);
        if (hop.arrival != Hop::Arrival::none) {
            check_mpi(
                MPI_Irecv(to, count, MPI_BYTE, hop.partner, reduce_tag, comm_.handle(), requests.data()));
        }
        if (hop.sends) {
            // To a root they are synchronous, so that a fast rank cannot pile up stretches in its partner's
            // MPI.
            const auto send = root_ ? MPI_Issend : MPI_Isend;
            check_mpi(send(from, count, MPI_BYTE, hop.partner, reduce_tag, comm_.handle(), &requests[1]));
        }
        wait_busily(requests);
    }

    const Communicator& comm_;
    const Combiner& combiner_;
    std::optional<int> root_;
    Status& status_;
    std::vector<Hop> hops_;
};

}  // namespace

void reduce_stretches(const Communicator& comm, const Combiner& combiner, const Input& input,
                      const Memory& output, std::optional<int> root, Status& status) {
    Reduction reduction(comm, combiner, root, status);
    for (std::size_t done = 0; done < input.memory.bytes; done += combiner.stretch_bytes()) {
        const std::size_t size = std::min(combiner.stretch_bytes(), input.memory.bytes - done);
        reduction.run(input.part(done, size), output.bytes > 0 ? slice(output, done, size) : Memory());
    }
}

const Memory& output_for(const AnyView& input, const AnyView& output, std::string_view title) {
    const Memory& memory = output_of(output, title);
    if (output.type() != input.type() || output.size() != input.size()) {
        fail(ErrorCode::invalid_argument, "{} has {} of {}, but needs {} of {}", title, output.size(),
             to_string(output.type()), input.size(), to_string(input.type()));
    }
    const Memory& from = input.memory();
    const auto distance = static_cast<std::size_t>(std::abs(memory.address - from.address));
    if (!memory.arrangement && !from.arrangement && distance > 0 && distance < memory.bytes) {
        fail(ErrorCode::invalid_argument, "{} overlaps a part of the values that are read", title);
    }
    return memory;
}

void reduce_views(const Communicator& comm, const AnyView& input, const AnyView& output,
                  const AnyOperation& op, std::optional<int> root, const Error* fault) {
    Gpus gpus;
    Input from;
    Memory to;
    std::optional<Combiner> combiner;
    const bool may_fail = comm.agree_on_claim(comm.rank(), [&] {
        throw_if_any(fault);
        if (root && (*root < 0 || *root >= comm.size())) {
            fail(ErrorCode::invalid_argument, "the root is {}, but there are {} ranks", *root, comm.size());
        }
        from = Input::of(input, "the input");
        if (root.value_or(comm.rank()) == comm.rank()) {
            to = output_for(input, output, "the output");
        }
        combiner.emplace(op, input.type(), from.memory.bytes, gpus);
        return Communicator::Claim{fmt::format("reduces {} to {}", combiner->in_words(),
                                               root ? fmt::format("rank {}", *root) : "all ranks"),
                                   from.device || !op.builtin};
    });
    Status status;
    reduce_stretches(comm, *combiner, from, to, root, status);
    if (may_fail) {
        comm.all_or_none([&] { status.throw_if_failed(); });
    }
}

}  // namespace slabio::detail
